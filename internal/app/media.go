package app

func (l *Local) mediaFeature() feature { return feature{} }
