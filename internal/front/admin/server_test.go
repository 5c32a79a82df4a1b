package admin

import (
	"strings"
	"testing"

	"outrigger/internal/app"
	"outrigger/internal/front/daemon"
)

func TestAnOfflineCommandHandsNothingToAnOnlineServer(t *testing.T) {
	s := &Service{app: &app.App{}} // never opened, so the test stays off the network
	_, err := s.sync(t.Context(), daemon.Sync{Offline: true, Variables: map[string]string{"LAB_KEY": "dummy"}})
	if err == nil || !strings.Contains(err.Error(), "outrigger stop") {
		t.Errorf("got %v", err)
	}
}
