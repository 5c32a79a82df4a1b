package config

// Team adjusts that feature.
type Team struct{}

func defaultTeam() Team { return Team{} }

func (r *reader) checkTeam(*Team) {}
