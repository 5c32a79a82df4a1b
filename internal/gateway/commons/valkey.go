// Package commons lets routers take turns, and share what they learn, through Valkey or Redis.
//
// The store holds a lock, the latest note of each name, and the order in which those were
// written. A router asks for what is newer than the last that it saw. Every key has one hash
// tag, so a cluster keeps them together.
package commons

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/valkey-io/valkey-go"

	"outrigger/internal/gateway/route"
)

const (
	// longestTurn is how long the lock outlasts a router that died with it.
	longestTurn = time.Second
	patience    = 3 * longestTurn
	// rest is how long after a failure the store is taken to be gone, so that requests do not queue to find out.
	rest = 500 * time.Millisecond
)

var keys = []string{"{outrigger:1}lock", "{outrigger:1}log", "{outrigger:1}notes", "{outrigger:1}order", "{outrigger:1}expiry"}

// The log has an epoch, which changes if the store loses its data, and the number of the last turn that wrote.
const enter = `
if not redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) then return false end
local blank = redis.call('HSETNX', KEYS[2], 'epoch', ARGV[1])
local epoch, last = unpack(redis.call('HMGET', KEYS[2], 'epoch', 'last'))
local told = {epoch, last or '0', tostring(blank)}
for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[4], epoch == ARGV[3] and '(' .. ARGV[4] or '0', '+inf')) do
	table.insert(told, name)
	table.insert(told, redis.call('HGET', KEYS[3], name) or '')
end
return told`

const leave = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return false end
local now, last = redis.call('TIME')[1], redis.call('HINCRBY', KEYS[2], 'last', #ARGV > 1 and 1 or 0)
for i = 2, #ARGV, 3 do
	redis.call('HSET', KEYS[3], ARGV[i], ARGV[i + 1])
	redis.call('ZADD', KEYS[4], last, ARGV[i])
	redis.call('ZADD', KEYS[5], now + ARGV[i + 2], ARGV[i])
end
for _, name in ipairs(redis.call('ZRANGEBYSCORE', KEYS[5], 0, now, 'LIMIT', 0, 100)) do
	redis.call('HDEL', KEYS[3], name)
	redis.call('ZREM', KEYS[4], name)
	redis.call('ZREM', KEYS[5], name)
end
redis.call('DEL', KEYS[1])
return tostring(last)`

// A Valkey is a [route.Commons], for one router.
type Valkey struct {
	option       valkey.ClientOption
	enter, leave *valkey.Lua
	client       valkey.Client // nil until the store has been reached
	turn         string        // what the lock holds while it is ours
	epoch, last  string        // of what we have seen

	mu       sync.Mutex
	failure  error
	failedAt time.Time
}

// At returns the store at a redis:// or rediss:// address. It connects on first use.
func At(address string) (*Valkey, error) {
	option, err := valkey.ParseURL(address)
	if err != nil { // whose words may hold the password
		return nil, errors.New("the shared store's address must be like redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS")
	}
	option.DisableCache, option.DisableRetry, option.Dialer.Timeout = true, true, longestTurn
	return &Valkey{option: option, enter: valkey.NewLuaScript(enter), leave: valkey.NewLuaScript(leave), last: "0"}, nil
}

// Close ends the connection.
func (v *Valkey) Close() error {
	if v.client != nil {
		v.client.Close()
	}
	return nil
}

// Failure returns why the store could not be reached when it was last tried, or nil if it could.
func (v *Valkey) Failure() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.failure
}

func (v *Valkey) noting(err error) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.failure, v.failedAt = err, time.Now()
	return err
}

// Enter implements [route.Commons].
func (v *Valkey) Enter(ctx context.Context) (notes map[string][]byte, blank bool, err error) {
	if err := v.Failure(); err != nil && time.Since(v.failedAt) < rest {
		return nil, false, err
	}
	told, err := v.await(ctx)
	if v.noting(err) != nil {
		return nil, false, err
	}
	v.epoch, v.last, notes = told[0], told[1], map[string][]byte{}
	for i := 3; i+1 < len(told); i += 2 {
		notes[told[i]] = []byte(told[i+1])
	}
	return notes, told[2] == "1", nil
}

func (v *Valkey) await(ctx context.Context) ([]string, error) {
	if v.client == nil {
		client, err := valkey.NewClient(v.option)
		if err != nil {
			if client != nil {
				client.Close()
			}
			return nil, err
		}
		v.client = client
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	v.turn = rand.Text()
	for {
		told, err := v.enter.Exec(ctx, v.client, keys, []string{v.turn, fmt.Sprint(longestTurn.Milliseconds()), v.epoch, v.last}).AsStrSlice()
		if !valkey.IsValkeyNil(err) {
			return told, err
		}
		time.Sleep(200 * time.Microsecond) // a turn is about two round trips
	}
}

// Leave implements [route.Commons].
func (v *Valkey) Leave(ctx context.Context, notes map[string]route.Note) error {
	ctx, cancel := context.WithTimeout(ctx, longestTurn)
	defer cancel()
	args := []string{v.turn}
	for name, note := range notes {
		args = append(args, name, string(note.Data), strconv.Itoa(int(note.Lasts.Seconds())))
	}
	last, err := v.leave.Exec(ctx, v.client, keys, args).ToString()
	if v.last = cmp.Or(last, v.last); valkey.IsValkeyNil(err) {
		return errors.New("this replica's turn had lapsed") // which says nothing against the store
	}
	return v.noting(err)
}
