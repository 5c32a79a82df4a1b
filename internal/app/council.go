package app

func (l *Local) councilFeature() feature { return feature{} }
