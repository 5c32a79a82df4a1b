package app

func (l *Local) checkpointFeature() feature { return feature{} }
