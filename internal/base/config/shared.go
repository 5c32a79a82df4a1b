package config

import (
	"crypto/sha256"
	"encoding/hex"
	"net"
	"strconv"
	"strings"
	"time"
)

// Shared makes the server a gateway for a team as well.
type Shared struct {
	Listen   string   `toml:"listen" en:"Team's address: Where people reach the models, such as 0.0.0.0:8942. Unset, nobody else can. It applies when the server next starts." zh:"团队地址：其他人访问模型的地址，例如 0.0.0.0:8942。不设置则他人无法访问。服务下次启动时生效。"`
	StoreEnv string   `toml:"store_env" en:"Store's variable: It holds the address of the Valkey or Redis that replicas share." zh:"存储变量：其中保存各副本共用的 Valkey 或 Redis 地址。"`
	Drain    Duration `toml:"drain" en:"Drain: How long replies may go on once the server is told to stop." zh:"排空时间：服务收到停止指令后，回复最多还能继续多久。"`
}

// A Person may use a shared gateway.
type Person struct {
	TokenSHA256 string `toml:"token_sha256" en:"Token's digest: From outrigger people add." zh:"令牌摘要：由 outrigger people add 生成。"`
	Budget      Budget `toml:"budget" en:"Budget: A cap on this person, besides the general one." zh:"预算：此人的上限，与总预算同时生效。"`
	Metrics     bool   `toml:"metrics" en:"Metrics: The token reads /metrics, and no model." zh:"指标：此令牌只能读取 /metrics，不能使用模型。"`
}

// TokenDigest returns what the settings keep of a person's token.
func TokenDigest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// ValidPerson reports whether a name will do for a person.
func ValidPerson(name string) bool {
	return name != "" && len(name) <= 40 && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

func defaultShared() Shared { return Shared{Drain: Duration{2 * time.Minute}} }

func (r *reader) checkShared(s *Settings) {
	_, port, err := net.SplitHostPort(s.Shared.Listen)
	if _, badPort := strconv.ParseUint(port, 10, 16); s.Shared.Listen != "" && (err != nil || badPort != nil) {
		r.fail([]string{"shared", "listen"}, `must be an address with a port, such as "0.0.0.0:8942"`)
	}
	if strings.ContainsAny(s.Shared.StoreEnv, ":/ ") {
		r.fail([]string{"shared", "store_env"}, "must be the name of a variable, and not the address itself")
	}
	owners := map[string]bool{}
	for name, p := range s.People {
		p.TokenSHA256 = strings.ToLower(p.TokenSHA256)
		if digest, err := hex.DecodeString(p.TokenSHA256); err != nil || len(digest) != sha256.Size || owners[p.TokenSHA256] {
			r.fail([]string{"people", name, "token_sha256"}, "must be the digest of a token of their own, as `outrigger people add` writes it")
		} else if !ValidPerson(name) {
			r.fail([]string{"people", name}, "must be a name of up to 40 lower-case letters, digits, dots, - and _")
		}
		s.People[name], owners[p.TokenSHA256] = p, true
	}
}
