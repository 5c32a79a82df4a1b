package app

func (l *Local) verifyFeature() feature { return feature{} }
