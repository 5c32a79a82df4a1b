package app

func (l *Local) skillFeature() feature { return feature{} }
