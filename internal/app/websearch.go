package app

func (l *Local) webSearchFeature() feature { return feature{} }
