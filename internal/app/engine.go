package app

func (l *Local) engineFeature() feature { return feature{} }
