package policy

const (
	publishes = "It publishes a release, which cannot be taken back."
	deploys   = "It changes what is live, which no checkpoint can take back."
)

// releaseRules are against putting out what cannot be called back.
var releaseRules = []Rule{
	{
		Pattern: "npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit|pdm|deno|jsr|vsce|lerna|changeset publish|unpublish|yank", Unless: dryRun + " --help",
		Decision: Prompt, Justification: publishes,
		Match: []string{"npm publish", "pnpm --filter app publish", "cargo +nightly publish", "npx lerna publish"}, NotMatch: []string{"npm publish --dry-run", "npm install publish"},
	},
	{
		Pattern: "yarn npm publish", Unless: dryRun, Decision: Prompt, Justification: publishes,
		Match: []string{"yarn npm publish"}, NotMatch: []string{"yarn npm audit"},
	},
	{
		Pattern: "twine|gem|docker|podman|helm|nuget upload|push", Unless: "--help", Decision: Prompt, Justification: publishes,
		Match: []string{"python3 -m twine upload dist/*", "docker push app:1"}, NotMatch: []string{"twine check dist/*", "docker build ."},
	},
	{
		Pattern: "docker|dotnet image|compose|nuget push", Decision: Prompt, Justification: publishes,
		Match: []string{"dotnet nuget push a.nupkg"}, NotMatch: []string{"dotnet publish"},
	},
	{
		Pattern: "docker build|buildx --push", Decision: Prompt, Justification: publishes,
		Match: []string{"docker buildx build --push ."}, NotMatch: []string{"docker buildx build ."},
	},
	{
		Pattern: "mvn|mvnw|gradle|gradlew ... deploy|publish", Unless: "--dry-run", Decision: Prompt, Justification: publishes,
		Match: []string{"./mvnw clean deploy"}, NotMatch: []string{"./gradlew publishToMavenLocal"},
	},
	{
		Pattern: "gh release create|upload|delete", Unless: "--help", Decision: Prompt, Justification: publishes,
		Match: []string{"gh -R a/b release create v1"}, NotMatch: []string{"gh release list", "gh pr create"},
	},
	{
		Pattern: "goreleaser release", Unless: "--snapshot --skip --help",
		Decision: Prompt, Justification: publishes,
		Match: []string{"goreleaser release --clean"}, NotMatch: []string{"goreleaser release --snapshot"},
	},
	{
		Pattern: "semantic-release|release-it", Unless: "-d --dry-run --noop --help --version",
		Decision: Prompt, Justification: publishes,
		Match: []string{"npx semantic-release"}, NotMatch: []string{"npx release-it --dry-run"},
	},
	{
		Pattern: "dart|flutter|pod pub|trunk publish|push", Unless: dryRun,
		Decision: Prompt, Justification: publishes,
		Match: []string{"dart pub publish", "pod trunk push"}, NotMatch: []string{"flutter pub get"},
	},
	{
		Pattern: "mix hex.publish", Unless: dryRun,
		Decision: Prompt, Justification: publishes,
		Match: []string{"mix hex.publish"}, NotMatch: []string{"mix hex.build"},
	},
	{
		Pattern:  "vercel|netlify --prod",
		Decision: Prompt, Justification: deploys,
		Match: []string{"npx vercel --prod", "netlify deploy --prod"}, NotMatch: []string{"vercel dev", "vercel build"},
	},
	{
		Pattern: "firebase|fly|flyctl|wrangler|serverless|cdk deploy", Unless: "--dry-run --help",
		Decision: Prompt, Justification: deploys,
		Match: []string{"firebase deploy"}, NotMatch: []string{"wrangler deploy --dry-run", "cdk diff"},
	},
}
