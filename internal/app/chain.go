package app

func (l *Local) chainFeature() feature { return feature{} }
