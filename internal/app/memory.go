package app

func (l *Local) memoryFeature() feature { return feature{} }
