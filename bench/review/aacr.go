package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"outrigger/bench/rig"
	"outrigger/internal/agent/aside"
	"outrigger/internal/agent/review/report"
)

var (
	clones   = flag.String("clones", ".", "for aacr: the `folder` that holds each repository as OWNER/NAME, with its pull requests' commits")
	reviewer = flag.String("model", "", "for aacr: the `model` that reviews")
	judge    = flag.String("judge", "", "for aacr: the `model` that matches comments, at OPENAI_BASE_URL with OPENAI_API_KEY")
)

// A sample is a pull request of AACR-Bench's, with the comments that it should draw.
type sample struct {
	Base     string `json:"source_commit"`
	Head     string `json:"target_commit"`
	URL      string `json:"githubPrUrl"`
	Comments []struct{ Note, Path string }
}

type score struct{ Samples, Missing, Incomplete, Expected, Covered, Generated, Useful, Tokens int }

// aacr scores by the benchmark's file-level measure. A comment counts toward precision only
// if it covers an expected one that none before it did.
func aacr(_ rig.Scratch, dataset string) error {
	var samples []sample
	data, err := os.ReadFile(dataset)
	if err = cmp.Or(err, json.Unmarshal(data, &samples)); err != nil {
		return err
	} else if *reviewer == "" || *judge == "" || os.Getenv("OPENAI_BASE_URL") == "" {
		return errors.New("aacr needs -model, -judge, and the variables that `outrigger env` prints")
	}
	var total score
	for _, s := range samples[:min(len(samples), cmp.Or(*commits, len(samples)))] {
		if err := total.add(s); err != nil {
			return err
		}
	}
	fmt.Printf("%+v\n", total)
	if total.Samples == 0 {
		return fmt.Errorf("no pull request could be reviewed from %s", *clones)
	}
	precision, recall := float64(total.Useful)/float64(max(total.Generated, 1)), float64(total.Covered)/float64(max(total.Expected, 1))
	fmt.Printf("%s, judged by %s: precision %.3f, recall %.3f, F1 %.3f, %d tokens a review\n",
		*reviewer, *judge, precision, recall, 2*precision*recall/max(precision+recall, 1e-9), total.Tokens/total.Samples)
	return nil
}

// add leaves out a sample that cannot be had. An incomplete review counts, with what it missed.
func (total *score) add(s sample) error {
	name, _, _ := strings.Cut(strings.TrimPrefix(s.URL, "https://github.com/"), "/pull/")
	var review struct {
		Status   string
		Comments []report.Finding
		Summary  struct {
			Tokens int `json:"total_tokens"`
		}
	}
	own := rig.Scratch{Program: *program, Folder: filepath.Join(*clones, name)} // in the user's own environment
	out, err := rig.Output(own.Outrigger("review", "--json", "--no-cache", "--model", *reviewer, "--from", s.Base, "--to", s.Head))
	if json.Unmarshal(out, &review) != nil {
		log.Printf("%s is left out: %v", s.URL, err)
		total.Missing++
		return nil
	} else if err != nil {
		total.Incomplete++
	}
	covered := map[int]bool{}
	for _, f := range review.Comments {
		before := len(covered)
		if err := s.cover(f, covered); err != nil {
			return err
		} else if len(covered) > before {
			total.Useful++
		}
	}
	total.Samples, total.Tokens = total.Samples+1, total.Tokens+review.Summary.Tokens
	total.Expected, total.Covered, total.Generated = total.Expected+len(s.Comments), total.Covered+len(covered), total.Generated+len(review.Comments)
	log.Printf("%s: %d comments cover %d of %d", s.URL, len(review.Comments), len(covered), len(s.Comments))
	return nil
}

// cover marks the expected comments on a finding's file that raise the same concern.
func (s sample) cover(f report.Finding, covered map[int]bool) error {
	references := ""
	for i, c := range s.Comments {
		if c.Path == f.Path {
			references += fmt.Sprintf("REFERENCE %d\n%s", i, aside.Quote(c.Note))
		}
	}
	if references == "" {
		return nil
	}
	answer, err := ask(references + "COMMENT\n" + aside.Quote(f.Content) +
		`Which references raise the same concern as the comment? Answer with JSON alone: {"same":[<their numbers>]}`)
	verdicts := aside.Objects[struct{ Same []int }](answer, references)
	if err != nil || len(verdicts) == 0 || verdicts[0].Same == nil {
		return cmp.Or(err, fmt.Errorf("the judge gave no verdict: %.200q", answer))
	}
	for _, i := range verdicts[0].Same {
		if i >= 0 && i < len(s.Comments) && s.Comments[i].Path == f.Path {
			covered[i] = true
		}
	}
	return nil
}

func ask(prompt string) (string, error) {
	body, _ := json.Marshal(object{"model": *judge, "messages": []object{{"role": "user", "content": prompt}}}) // it is plain data
	req, err := http.NewRequest(http.MethodPost, os.Getenv("OPENAI_BASE_URL")+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	req.Header = http.Header{"Authorization": {"Bearer " + os.Getenv("OPENAI_API_KEY")}, "Content-Type": {"application/json"}}
	resp, err := (&http.Client{Timeout: 5 * time.Minute}).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var reply struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if json.NewDecoder(resp.Body).Decode(&reply) != nil || len(reply.Choices) == 0 {
		return "", fmt.Errorf("the judge answered %s", resp.Status)
	}
	return reply.Choices[0].Message.Content, nil
}
