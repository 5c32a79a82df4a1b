package app

func (l *Local) reviewFeature() feature { return feature{} }
