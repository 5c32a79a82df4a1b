package policy

const discards = "It discards work that is not committed."

// gitRules are against losing work or history.
var gitRules = []Rule{
	{
		Pattern: "git reset --hard", Decision: Prompt, Justification: discards,
		Match: []string{"git reset --hard", "git -C app reset HEAD~1 --har"}, NotMatch: []string{"git reset --soft HEAD~1", "git reset a.go"},
	},
	{
		Pattern: "git clean", Unless: dryRun, Decision: Prompt, Justification: "It deletes files that git does not track.",
		Match: []string{"git clean -fd", "git clean -f -enode_modules", "git submodule foreach --recursive git clean -fd"}, NotMatch: []string{"git clean -nd", "git commit -m clean"},
	},
	{
		Pattern: "git checkout ... <existing>", Unless: "-b -B --ours --theirs", Decision: Prompt, Justification: discards,
		Match: []string{"git checkout .", "git checkout HEAD a.go"}, NotMatch: []string{"git checkout main", "git checkout -b v1.2", "git checkout --theirs a.go"},
	},
	{
		Pattern: "git checkout|switch --|-f|--force|--discard-changes", Unless: "--ours --theirs", Decision: Prompt, Justification: discards,
		Match: []string{"git checkout -- a.go", "git switch -f main"}, NotMatch: []string{"git switch -cfix"},
	},
	{
		Pattern: "git restore", Unless: "-S --staged --ours --theirs", Decision: Prompt, Justification: discards,
		Match: []string{"git restore ."}, NotMatch: []string{"git restore --staged ."},
	},
	{
		Pattern: "git restore -W|--worktree", Decision: Prompt, Justification: discards,
		Match: []string{"git restore -SW ."}, NotMatch: []string{"git restore -S ."},
	},
	{
		Pattern: "git stash drop|clear", Decision: Prompt, Justification: "It discards stashed work.",
		Match: []string{"git stash drop"}, NotMatch: []string{"git stash pop", "git stash -m drop"},
	},
	{
		Pattern: "git worktree remove -f|--force", Decision: Prompt, Justification: discards,
		Match: []string{"git worktree remove --force ../b"}, NotMatch: []string{"git worktree remove ../b"},
	},
	{
		Pattern: "git branch -D", Decision: Prompt, Justification: "It deletes a branch even if that is not merged.",
		Match: []string{"git branch -D old"}, NotMatch: []string{"git branch -d old"},
	},
	{
		Pattern: "git branch -d|--delete -f|--force", Decision: Prompt, Justification: "It deletes a branch even if that is not merged.",
		Match: []string{"git branch -df old"}, NotMatch: []string{"git branch -f old"},
	},
	{
		Pattern: "git reflog expire|delete", Unless: dryRun, Decision: Prompt, Justification: "It removes the record by which lost commits are found.",
		Match: []string{"git reflog expire --expire=now --all"}, NotMatch: []string{"git reflog"},
	},
	{
		Pattern: "git filter-branch|filter-repo", Unless: "--dry-run --analyze", Decision: Prompt, Justification: "It rewrites the whole history.",
		Match: []string{"git filter-repo --path src"}, NotMatch: []string{"git rebase main"},
	},
	{
		Pattern: "git push -f|--force|--force-with-lease|--mirror|-d|--delete|--prune", Unless: dryRun, Decision: Prompt,
		Justification: "It overwrites or deletes history that others may have.",
		Match:         []string{"git push -f", "git -c a=b push origin main --force-with-lease=main", "git push -uf origin x", "git rebase -x 'git push -f' main"},
		NotMatch:      []string{"git push -u origin main", "git push --follow-tags", "git push -f --dry-run"},
	},
	{
		Pattern: "git push ... +*|:*", Unless: dryRun, Decision: Prompt, Justification: "It overwrites or deletes history that others may have.",
		Match: []string{"git push origin +main", "git push origin :old"}, NotMatch: []string{"git push origin HEAD:main"},
	},
	{
		Pattern: "git rm -f|--force", Unless: "--cached -n --dry-run",
		Decision: Prompt, Justification: discards,
		Match: []string{"git rm -rf ."}, NotMatch: []string{"git rm a.go", "git rm -rf --cached ."},
	},
	{
		Pattern: "git checkout-index -f|--force", Unless: "--prefix",
		Decision: Prompt, Justification: discards,
		Match: []string{"git checkout-index -af"}, NotMatch: []string{"git checkout-index -af --prefix=/tmp/a/"},
	},
	{
		Pattern:  "git read-tree --reset -u",
		Decision: Prompt, Justification: discards,
		Match: []string{"git read-tree --reset -u HEAD"}, NotMatch: []string{"git read-tree HEAD"},
	},
	{
		Pattern:  "git submodule deinit -f|--force",
		Decision: Prompt, Justification: discards,
		Match: []string{"git submodule deinit -f --all"}, NotMatch: []string{"git submodule deinit a"},
	},
	{
		Pattern:  "git update-ref -d",
		Decision: Prompt, Justification: "It deletes a branch even if that is not merged.",
		Match: []string{"git update-ref -d refs/heads/main"}, NotMatch: []string{"git update-ref refs/a HEAD"},
	},
	{
		Pattern:  "git gc --prune=now|--prune=all",
		Decision: Prompt, Justification: "It deletes lost commits for good.",
		Match: []string{"git gc --prune=now"}, NotMatch: []string{"git gc"},
	},
}
