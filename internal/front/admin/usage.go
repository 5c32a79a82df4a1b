package admin

import "context"

// OpFlush has the server write its queued attempts, so that a command which reads
// the ledger sees the latest. It takes and answers nothing.
const OpFlush = "flush"

func (s *Service) flush(context.Context, none) (none, error) {
	return none{}, s.app.Ledger.Flush()
}
