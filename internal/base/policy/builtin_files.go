package policy

// fileRules are against wiping what no checkpoint holds.
var fileRules = []Rule{
	{
		Pattern: "rm -r|-R|--recursive ... <vital>", Unless: "--dry-run", Decision: Forbidden,
		Justification: "It would wipe a home, root or system folder.",
		Match:         []string{"rm -rf /", "rm -fr ~", `rm -r "$HOME"/*`, "rm --recursive x /etc/", "cd && rm -rf .", "rm -rf ../../user", "rm -rf ~root", "find ~ -delete"},
		NotMatch:      []string{"rm -rf build", "rm -rf /tmp/x", "rm -rf ~/.cache/pip", "find ~ -name '*.pyc' -delete"},
	},
	{
		Pattern: "rm|shred ... <vital>", Unless: "--dry-run", Decision: Prompt,
		Justification: "It would empty a home, root or system folder.",
		Match:         []string{"rm ~/*"}, NotMatch: []string{"rm ~/notes.txt"},
	},
	{
		Pattern: "mv <vital> *", Decision: Prompt, Justification: "It would move a home, root or system folder.",
		Match: []string{"mv ~ /tmp/old", "mv /* /tmp"}, NotMatch: []string{"mv -f tool /usr/bin"},
	},
	{
		Pattern: "rsync --delete|--delete-after|--delete-before|--delete-excluded * ... <vital>", Unless: dryRun, Decision: Prompt,
		Justification: "It would delete from a home, root or system folder whatever the source lacks.",
		Match:         []string{"rsync -a --delete empty/ ~/"}, NotMatch: []string{"rsync -a --delete ~/ host:backup"},
	},
	{
		Pattern: "chmod|chown|chgrp -R|--recursive ... <vital>", Decision: Forbidden,
		Justification: "It would change the permissions of a whole home, root or system folder.",
		Match:         []string{"chmod -R 777 /", "sudo chown -R me /usr"}, NotMatch: []string{"chmod -R u+w .", "chmod 700 ~"},
	},
	{
		Pattern: "mkfs|mkfs.*|wipefs|blkdiscard ... /dev/*", Decision: Forbidden,
		Justification: "It would erase a disk.",
		Match:         []string{"mkfs.ext4 /dev/sda1"}, NotMatch: []string{"mkfs.ext4 disk.img"},
	},
	{
		Pattern: "dd ... of=/dev/sd*|of=/dev/nvme*|of=/dev/vd*|of=/dev/xvd*|of=/dev/mmcblk*|of=/dev/*disk*", Decision: Forbidden,
		Justification: "It would overwrite a disk.",
		Match:         []string{"dd if=/dev/zero of=/dev/sda"}, NotMatch: []string{"dd if=/dev/zero of=blank bs=1M count=1", "dd if=a of=/dev/null"},
	},
	{
		Pattern: ">|shred ... /dev/sd*|/dev/nvme*|/dev/vd*|/dev/xvd*|/dev/mmcblk*|/dev/*disk*", Decision: Forbidden,
		Justification: "It would overwrite a disk.",
		Match:         []string{"cat image > /dev/sda"}, NotMatch: []string{"ls > /dev/null"},
	},
	{
		Pattern: "rm -r|-R|--recursive ... <project>", Unless: "--dry-run", Decision: Prompt,
		Justification: "It deletes the whole project, or its history.",
		Match:         []string{"rm -rf *", "rm -rf .git", "rm -rf .git/objects", "ls | xargs rm -rf", "npx rimraf .git", "rm -rf ../project", "find . -type f -delete"},
		NotMatch:      []string{"rm -rf node_modules dist/*", "cd build && rm -rf *", "rm -f .git/index.lock", "rm -rf *.egg-info"},
	},
	{
		Pattern: "rm -r|-R|--recursive ... <outside>", Unless: "--dry-run", Decision: Prompt,
		Justification: "It deletes a folder outside the project, which no checkpoint can bring back.",
		Match:         []string{"rm -rf ~/Documents", "rm -r ../other"},
		NotMatch:      []string{"rm -rf /tmp/x", "rm -rf ~/.cache/go-build", "rm -rf ../other/node_modules", `rm -rf "$dir"`},
	},
	{
		Pattern: "rm -r|-R|--recursive ... <unset>", Decision: Prompt,
		Justification: "If the variable is empty, it wipes the root folder. Name the folder instead.",
		Match:         []string{`rm -rf "$OUT"/*`, "rm -rf $OUT/"}, NotMatch: []string{"OUT=dist; rm -rf $OUT/*", `rm -rf "${OUT:?}"/*`, `d=$(mktemp -d); rm -rf "$d"/*`},
	},
	{
		Pattern: "rm|shred ... <outside>", Unless: "-r -R --recursive --dry-run",
		Decision: Prompt, Justification: "It deletes a file outside the project, which no checkpoint can bring back.",
		Match: []string{"rm ~/notes.txt", "sudo rm /etc/hosts"}, NotMatch: []string{"rm a.go", "rm -f /tmp/a.log"},
	},
	{
		Pattern:  ">|tee ... */.bashrc|*/.bash_profile|*/.zshrc|*/.zprofile|*/.zshenv|*/.profile|*/.gitconfig",
		Decision: Prompt, Justification: "It changes the user's own settings, which no checkpoint can bring back.",
		Match: []string{"echo A=1 > ~/.bashrc", "echo A=1 | tee ~/.zshrc"}, NotMatch: []string{"cat ~/.bashrc > copy"},
	},
	{
		Pattern: "rsync --delete|--delete-after|--delete-before|--delete-excluded * ... <project>", Unless: dryRun,
		Decision: Prompt, Justification: "It deletes from the project whatever the source lacks, its history included.",
		Match: []string{"rsync -a --delete ../other/ ./"}, NotMatch: []string{"rsync -a --delete ./ host:app", "rsync -a --delete a/ dist/"},
	},
	{
		Pattern:  "mv .git|*/.git *",
		Decision: Prompt, Justification: "It moves the project's history away.",
		Match: []string{"mv .git /tmp"}, NotMatch: []string{"mv .gitignore a", "mv hook .git"},
	},
	{
		Pattern:  "crontab -r",
		Decision: Prompt, Justification: "It deletes all of the user's scheduled jobs.",
		Match: []string{"crontab -r"}, NotMatch: []string{"crontab -l"},
	},
}
