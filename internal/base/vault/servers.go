package vault

import "time"

// A Server holds the secrets of one MCP server.
type Server struct {
	Values map[string]string `json:"values,omitempty"` // what its settings name as ${secret:NAME}
	SignIn *SignIn           `json:"sign_in,omitempty"`
}

// A SignIn is what OAuth gave, and what is needed to renew it.
type SignIn struct {
	Resource     string    `json:"resource"` // the only address that the token is sent to
	TokenURL     string    `json:"token_url"`
	AuthStyle    int       `json:"auth_style,omitzero"`
	ClientID     string    `json:"client_id"`
	ClientSecret string    `json:"client_secret,omitzero"`
	Access       string    `json:"access"`
	Refresh      string    `json:"refresh,omitzero"`
	Expiry       time.Time `json:"expiry,omitzero"`
}

// UpdateServer changes a server's secrets, holding the lock for as long as edit runs. One
// that is left with none is forgotten.
func (v *Vault) UpdateServer(name string, edit func(*Server) error) error {
	return v.change(func(c *Contents) error {
		s := c.Servers[name]
		if err := edit(&s); err != nil {
			return err
		} else if c.Servers == nil {
			c.Servers = map[string]Server{}
		}
		if c.Servers[name] = s; len(s.Values) == 0 && s.SignIn == nil {
			delete(c.Servers, name)
		}
		return nil
	})
}
