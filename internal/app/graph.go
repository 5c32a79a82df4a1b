package app

func (l *Local) graphFeature() feature { return feature{} }
