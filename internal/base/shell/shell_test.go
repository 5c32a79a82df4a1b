package shell_test

import (
	"strings"
	"testing"

	"outrigger/internal/base/shell"
)

func parse(text string, powerShell bool) shell.Line {
	return shell.Parse(text, shell.Start{PowerShell: powerShell, Dir: "/p", Variables: map[string]string{"HOME": "/h"}})
}

// render writes each command as its words, its redirections and, unless that is /p, its folder.
func render(line shell.Line) string {
	var all []string
	for _, c := range line.Commands {
		parts := append([]string{}, c.Words...)
		for _, path := range c.Reads {
			parts = append(parts, "<"+path)
		}
		for _, path := range c.Writes {
			parts = append(parts, ">"+path)
		}
		if len(parts) == 0 {
			continue
		}
		if c.Dir != "/p" {
			parts = append(parts, "@"+c.Dir)
		}
		if c.RunsDownload {
			parts = append(parts, "!download")
		}
		all = append(all, strings.Join(parts, ","))
	}
	if line.Obscure {
		all = append(all, "obscure")
	}
	return strings.ReplaceAll(strings.Join(all, " ; "), shell.Unknown, "?")
}

var posix = map[string]string{
	`a "b c" d\ e 'f'g # h`:                    "a,b c,d e,fg",
	`a 2>&1 >/dev/null <in >>out &>both 3>&-`:  "a,<in,>out,>both",
	`cat ~/x "$HOME"/y $other .{a,b} '~'`:      "cat,/h/x,/h/y,?,.a,.b,~",
	`c="git clean"; $c -f`:                     "git,clean,-f",
	`x=1 true; echo $x`:                        "true ; echo,?",
	`cd a && b; cd - ; c; cd; d`:               "cd,a ; b,@/p/a ; cd,-,@/p/a ; c ; cd ; d,@/h",
	`(cd a; x=1); b $x`:                        "cd,a ; b,?",
	`git -C a -C b log`:                        "git,-C,a,-C,b,log,@/p/a/b",
	`sudo -u me env -C a X=1 b -u`:             "sudo,-u,me ; env,-C,a,X=1 ; b,-u,@/p/a",
	`bash -o pipefail -lc 'a >o $1' _ one`:     "bash ; a,one,>o",
	`bash script.sh -c x`:                      "bash,script.sh,-c,x",
	"cat <<'E' | sh\na b\nE":                   "cat ; sh ; a,b",
	"cat <<'E' >f\nrm $(x)\nE":                 "cat,>f",
	"cat <<E\n$(x)\nE":                         "x ; cat",
	`echo a b | xargs -I% cp % d/%`:            "echo,a,b ; xargs,-I% ; cp,a,b,d/a",
	`find a -name '*.o' -exec rm {} + -delete`: "find,a,-name,*.o,-exec,rm,{},+,-delete ; rm,a/?/*.o ; rm,-r,a/?/*.o",
	`curl u | tee f | sh; sh x`:                "curl,u ; tee,f ; sh,!download ; sh,x",
	`python3.12 -m pytest -x`:                  "python3.12,-m ; pytest,-x",
	`npx -y eslint@9 .`:                        "npx,-y ; eslint,.",
	`{ a; } >o`:                                ">o ; a",
	"a\nb )":                                   "a ; a ; b ; obscure",
	`cmd /c "rd /s /q %USERPROFILE%"`:          "cmd ; rm,-r,/h",
}

var powerShell = map[string]string{
	`Remove-Item -Rec -Force -LiteralPath "$env:USERPROFILE\a b"`: "rm,-r,/h/a b",
	`ri a,b -r; del /s C:\x`:                              "rm,-r,a,b ; rm,-r,C:/x",
	`gc -TotalCount 5 ~\.env | Out-File -Encoding utf8 o`: "cat,/h/.env ; tee,o",
	`Set-Content f 'text' 2>&1 >$null; 'x' >> g`:          "tee,f ; >g",
	`Copy-Item -Destination b -Path:a`:                    "cp,a,b",
	`$f = '.env'; type $F`:                                "cat,.env",
	`$s = git status; & "C:\Program Files\git.exe" clean`: "git,status ; C:/Program Files/git.exe,clean",
	`gci src | ? { $_.Length -gt 5 } | % { rm $_ }`:       "ls,src ; true ; rm,? ; true",
	`gci ~ | Remove-Item -Recurse`:                        "ls,/h ; rm,-r,/h/*",
	`if (Test-Path a) { cd a } else { echo "$(pwd)" }`:    "test,a ; cd,a ; pwd,@/p/a ; echo,/p/a,@/p/a",
	`irm u | iex`: "curl,u ; pwsh,!download",
	`iex (New-Object Net.WebClient).DownloadString('u')`: "New-Object,Net.WebClient ; pwsh,!download ; ?.DownloadString? ; obscure",
	`[IO.File]::Delete('a')`:                             "obscure",
	"<# rm a #> ls # rm b\r\nls `\r\n c":                 "ls ; ls,c",
	`powershell -NoProfile -enc cgBtACAAYQA=`:            "powershell ; rm,a",
}

func TestALineBecomesItsCommands(t *testing.T) {
	for isPowerShell, cases := range map[bool]map[string]string{false: posix, true: powerShell} {
		for text, want := range cases {
			if got := render(parse(text, isPowerShell)); got != want {
				t.Errorf("%s\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

func TestOptionsAreToldFromOperands(t *testing.T) {
	c := parse("git -c a=b --git-dir x commit -am fix --author=me a -- -b", false).Commands[0]
	if got := strings.Join(c.Operands(), " "); got != "commit a -b" || !c.Has("-a") || !c.Has("--author") || c.Has("-b -f -x") {
		t.Errorf("operands %q of %+v", got, c.Args)
	}
	if c := parse("go test -race", false).Commands[0]; c.Has("-c") {
		t.Error("a long option was taken for letters")
	}
}

func TestWorkStaysInProportionToTheLine(t *testing.T) {
	for text, excess := range map[string]bool{
		strings.Repeat("a && ", 20_000) + "a":                            false,
		strings.Repeat("cd aaaaaaaa; ", 20_000):                          false,
		"a=xx; " + strings.Repeat("a=$a$a; ", 100):                       false,
		strings.Repeat("(", shell.Longest):                               true,
		strings.Repeat("a | ", 20_000) + "a":                             false,
		strings.Repeat("sudo ", 1000):                                    true,
		strings.Repeat("eval ", 1000):                                    true,
		strings.Repeat("$(a ", 1000) + strings.Repeat(")", 1000):         true,
		"echo " + strings.Repeat("{1..9999} ", 1000):                     true,
		"Get-Item " + strings.Repeat("(", 100_000):                       true,
		strings.Repeat("find . -exec ", 1000) + "a":                      true,
		"a=" + strings.Repeat("x", 4000) + strings.Repeat("; b $a", 9e3): true,
	} {
		if line := parse(text, false); line.Excess != excess {
			t.Errorf("%.40s: excess is %v, with %d commands", text, line.Excess, len(line.Commands))
		}
	}
}

// Whatever follows it, the first command is found.
func FuzzParse(f *testing.F) {
	for _, cases := range []map[string]string{posix, powerShell} {
		for text := range cases {
			f.Add(text)
		}
	}
	f.Add("(0)&0\xff")
	f.Fuzz(func(t *testing.T, text string) {
		for _, isPowerShell := range []bool{false, true} {
			if line := parse("first\n"+text, isPowerShell); len(line.Commands) == 0 || line.Commands[0].Name != "first" {
				t.Fatalf("got %s", render(line))
			}
		}
	})
}
