package app

func (l *Local) scheduleFeature() feature { return feature{} }
