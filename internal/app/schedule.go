package app

import (
	"context"
	"strings"
	"time"

	"outrigger/internal/base/calendar"
	"outrigger/internal/base/tool"
)

func (l *Local) scheduleFeature() feature {
	return feature{tools: tool.Table{tool.Declare(tool.Tool{
		Name: "schedule", Effect: tool.Reads, Rare: true, Feature: "schedules",
		Description: "Work out a recurring calendar rule's next times, for a reminder or cron job. It sets none.",
	}, scheduleTool)}}
}

func scheduleTool(_ context.Context, _ tool.Caller, q calendar.Query) (string, error) {
	found, err := q.Plan(time.Now())
	var b strings.Builder
	for _, o := range found {
		b.WriteString(o.String() + "\n")
	}
	return b.String(), err
}
