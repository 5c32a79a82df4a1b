// Guardbench runs the default guard over the shell commands of recorded
// conversations, and prints each one that it stops. It runs none of them.
//
//	go run ./bench/guardbench [-plan] FOLDER
//
// Each *.json file in the folder holds {"messages": [...]} in OpenAI's Chat form.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"outrigger/internal/base/hook"
	"outrigger/internal/base/policy"
	"outrigger/internal/workspace/guard"
	"outrigger/internal/workspace/shield"
)

func main() {
	plan := flag.Bool("plan", false, "also print what plan mode would refuse")
	log.SetFlags(0)
	flag.Parse()
	files, _ := filepath.Glob(filepath.Join(flag.Arg(0), "*.json"))
	if flag.NArg() != 1 || files == nil {
		log.Fatal("usage: guardbench [-plan] FOLDER, which holds transcripts as *.json")
	}
	g := guard.Guard{Home: "/home/user/.outrigger", UserHome: "/home/user", Credential: shield.Credential}
	total, decisions, effects := 0, map[string]int{}, map[policy.Effect]int{}
	for _, file := range files {
		all, err := commands(file)
		if err != nil {
			log.Fatalf("%s: %v", file, err)
		}
		folder := projectOf(all)
		for _, command := range all {
			j := g.Judge(folder, hook.Action{Verb: hook.Shell, Command: command})
			total++
			decisions[j.Decision]++
			effects[j.Effect]++
			if j.Decision != policy.Allow {
				fmt.Printf("%s by %q: %.200q\n", j.Decision, j.Rule, command)
			} else if *plan && j.Effect > policy.Checks {
				fmt.Printf("%s: %.120q\n", j.Effect, j.Cause)
			}
		}
	}
	fmt.Printf("%d commands: %d allowed, %d asked about (%.2f%%), %d forbidden\nBy effect: %v\n", total,
		decisions[policy.Allow], decisions[policy.Prompt], 100*float64(decisions[policy.Prompt])/float64(total), decisions[policy.Forbidden], effects)
}

// projectOf returns where a conversation worked. Transcripts do not record that, so it
// is the shortest absolute path to which a command goes.
func projectOf(commands []string) string {
	var folders []string
	for _, command := range commands {
		if words := strings.Fields(command); len(words) > 1 && words[0] == "cd" && strings.HasPrefix(words[1], "/") {
			folders = append(folders, words[1])
		}
	}
	if folders == nil {
		return "/home/user/project"
	}
	return slices.MinFunc(folders, func(a, b string) int { return len(a) - len(b) })
}

// commands returns what a transcript's model gave to its shell tool.
func commands(file string) (all []string, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var transcript struct {
		Messages []struct {
			Calls []struct {
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	if err := json.Unmarshal(data, &transcript); err != nil {
		return nil, err
	}
	for _, m := range transcript.Messages {
		for _, call := range m.Calls {
			var input struct{ Command string }
			if !strings.EqualFold(call.Function.Name, "bash") {
				continue
			} else if err := json.Unmarshal([]byte(call.Function.Arguments), &input); err != nil {
				return nil, err
			}
			all = append(all, input.Command)
		}
	}
	return all, nil
}
