package app

func (l *Local) documentFeature() feature { return feature{} }
