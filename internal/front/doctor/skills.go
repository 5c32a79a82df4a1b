package doctor

import (
	"os"

	"outrigger/internal/workspace/skill"
)

// skills audits every skill, the bundled ones too, and reports on those that are switched on.
func (x *examination) skills() {
	if settings, err := x.local.Settings(); err != nil || !settings.Features.Skills {
		return // a mistake is said with the settings
	}
	folder, _ := os.Getwd() // without one, the user's own are still audited
	all, err := x.local.SkillReports(folder)
	if err != nil {
		x.warn("skills", err.Error(), "mend that file or its permissions, or move it aside")
		return
	}
	offered := 0
	for _, s := range all {
		if s.Usable() {
			offered++
		}
		switch check, concerns := "skill "+s.Name, skill.Concerns(s.Findings); {
		case s.Off != "":
		case s.Problem != "":
			x.warn(check, s.Problem, "correct it; until then it is not offered")
		case len(concerns) > 0:
			x.warn(check, concerns[0].Place+": "+concerns[0].Concern, "read `outrigger skill audit "+s.Name+"`, and switch it off if you do not trust it")
		case s.Edited:
			x.warn(check, "it differs from what was installed", "if you did not edit it, run `outrigger skill update --force "+s.Name+"`")
		}
	}
	x.ok("skills", "%d audited, %d offered", len(all), offered)
}
