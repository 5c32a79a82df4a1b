package app

func (l *Local) advisorFeature() feature { return feature{} }
