package app

func (l *Local) mcpServersFeature() feature { return feature{} }
