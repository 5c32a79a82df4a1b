package app

func (l *Local) teamFeature() feature { return feature{} }
