package policy

const (
	destroys = "It destroys infrastructure."
	wipes    = "It deletes stored data, which no checkpoint can bring back."
)

// serviceRules are against destroying infrastructure and stored data.
var serviceRules = []Rule{
	{
		Pattern: "gh repo delete", Decision: Prompt, Justification: "It deletes a repository, with its issues.",
		Match: []string{"gh repo delete a/b --yes"}, NotMatch: []string{"gh repo view"},
	},
	{
		Pattern: "terraform|tofu|pulumi|cdk destroy", Unless: "--help", Decision: Prompt, Justification: destroys,
		Match: []string{"terraform -chdir=infra destroy"}, NotMatch: []string{"terraform plan -destroy"},
	},
	{
		Pattern: "terraform|tofu apply -destroy", Decision: Prompt, Justification: destroys,
		Match: []string{"terraform apply -destroy"}, NotMatch: []string{"terraform apply"},
	},
	{
		Pattern:  "terraform|tofu apply -auto-approve|--auto-approve",
		Decision: Prompt, Justification: "It changes infrastructure by a plan that nobody has read.",
		Match: []string{"terraform apply -auto-approve"}, NotMatch: []string{"terraform apply tf.plan"},
	},
	{
		Pattern: "kubectl delete namespace*|ns|ns/*|pv|pvc|pvc/*|persistentvolume*|statefulset*|sts|node*|crd*", Unless: "--dry-run",
		Decision: Prompt, Justification: destroys,
		Match: []string{"kubectl delete namespace prod"}, NotMatch: []string{"kubectl delete pod web-1"},
	},
	{
		Pattern: "kubectl delete --all|-A|--all-namespaces", Unless: "--dry-run",
		Decision: Prompt, Justification: destroys,
		Match: []string{"kubectl delete deploy --all"}, NotMatch: []string{"kubectl get pods -A"},
	},
	{
		Pattern: "helm uninstall|delete", Unless: "--dry-run --help",
		Decision: Prompt, Justification: destroys,
		Match: []string{"helm uninstall web"}, NotMatch: []string{"helm template web"},
	},
	{
		Pattern: "aws * delete-*|terminate-*|rb", Unless: "--dry-run",
		Decision: Prompt, Justification: destroys,
		Match: []string{"aws ec2 terminate-instances --instance-ids i-1", "aws s3 rb s3://a"}, NotMatch: []string{"aws s3 ls"},
	},
	{
		Pattern: "aws s3 rm|sync --recursive|--delete", Unless: "--dryrun",
		Decision: Prompt, Justification: wipes,
		Match: []string{"aws s3 rm s3://a --recursive"}, NotMatch: []string{"aws s3 sync dist s3://a"},
	},
	{
		Pattern: "gcloud|az|doctl|heroku|fly|flyctl ... delete|destroy|*:destroy|pg:reset", Unless: "--help -h",
		Decision: Prompt, Justification: destroys,
		Match: []string{"gcloud projects delete p", "az group delete -n prod"}, NotMatch: []string{"gcloud config list"},
	},
	{
		Pattern: "docker|podman volume rm|remove|prune", Unless: "--help",
		Decision: Prompt, Justification: wipes,
		Match: []string{"docker volume rm data"}, NotMatch: []string{"docker volume ls"},
	},
	{
		Pattern:  "docker|podman|docker-compose ... down|prune -v|--volumes",
		Decision: Prompt, Justification: wipes,
		Match: []string{"docker compose down -v", "docker system prune -af --volumes"}, NotMatch: []string{"docker compose down", "docker image prune -f"},
	},
	{
		Pattern: "dropdb", Unless: "--help --version",
		Decision: Prompt, Justification: wipes,
		Match: []string{"dropdb app"}, NotMatch: []string{"createdb app"},
	},
	{
		Pattern:  "psql|mysql|mariadb|sqlite3 ... drop*table*|drop*database*|drop*schema*|truncate*",
		Decision: Prompt, Justification: wipes,
		Match: []string{"psql -c 'DROP DATABASE app'", "mysql -e \"drop table users\""}, NotMatch: []string{"psql -c 'SELECT dropped FROM tables'"},
	},
	{
		Pattern:  "redis-cli ... flushall|flushdb",
		Decision: Prompt, Justification: wipes,
		Match: []string{"redis-cli -p 6380 FLUSHALL"}, NotMatch: []string{"redis-cli ping"},
	},
	{
		Pattern: "prisma|supabase migrate|db reset", Unless: "--help",
		Decision: Prompt, Justification: wipes,
		Match: []string{"npx prisma migrate reset --force"}, NotMatch: []string{"npx prisma migrate dev"},
	},
	{
		Pattern:  "prisma --force-reset|--accept-data-loss",
		Decision: Prompt, Justification: wipes,
		Match: []string{"npx prisma db push --force-reset"}, NotMatch: []string{"npx prisma db push"},
	},
	{
		Pattern:  "rails|rake|mix|php ... db:drop|db:reset|db:wipe|ecto.drop|ecto.reset|migrate:fresh|migrate:reset|migrate:refresh",
		Decision: Prompt, Justification: wipes,
		Match: []string{"bin/rails db:drop", "php artisan migrate:fresh"}, NotMatch: []string{"bin/rails db:migrate"},
	},
	{
		Pattern:  "python|py *manage.py flush|reset_db",
		Decision: Prompt, Justification: wipes,
		Match: []string{"python manage.py flush --noinput"}, NotMatch: []string{"python manage.py migrate"},
	},
}
