package cli

import (
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"outrigger/internal/base/calendar"
)

func (p *program) scheduleCommand() *cobra.Command {
	var q calendar.Query
	cmd := p.jsonFlag(&cobra.Command{
		Use: "schedule RULE...", Short: `Say when a rule such as "every weekday at 09:00" next falls`, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			q.Rule = strings.Join(args, " ")
			found, err := q.Plan(time.Now())
			if err != nil {
				return err
			}
			var cells [][]string
			for _, o := range found {
				cells = append(cells, []string{o.At.Format("Mon 2006-01-02 15:04 -07:00"), o.Note})
			}
			return p.print(found, func(w io.Writer) { table(w, cells) })
		},
	})
	cmd.Flags().StringVar(&q.Zone, "zone", "", "a time zone, such as Asia/Shanghai (default: this machine's)")
	cmd.Flags().StringVar(&q.After, "after", "", "a date or time to start after (default: now)")
	cmd.Flags().IntVarP(&q.Count, "count", "n", 5, "how many")
	return cmd
}
