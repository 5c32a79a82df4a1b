package secret

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var corpus = flag.String("corpus", "", "a folder of source code in which to count findings")

// random returns the same n characters of an alphabet on every run. The tests make
// their credentials, so that none stands in the repository.
func random(n int, alphabet string) string {
	r := rand.New(rand.NewPCG(uint64(n), uint64(len(alphabet))))
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

const (
	hexDigits = "0123456789abcdef"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	mixedCase = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

// examplesOfSecrets returns texts in which «» mark what must be found.
func examplesOfSecrets() []string {
	key, hash, line := "sk-"+random(48, mixedCase), random(32, hexDigits), random(64, mixedCase+"+/")
	line2 := random(64, mixedCase+"/")
	jwt := "eyJ" + random(20, mixedCase) + ".eyJ" + random(40, mixedCase) + "." + random(43, mixedCase+"-_")
	return []string{
		"my key is «" + key + "».",
		"-«" + key + "»\n+«ghp_" + random(36, mixedCase) + "»",
		`printf "key:\n«` + key + `»\t«` + key + `»"`,
		`{\"k\":\u0022«` + key + `»\u0022}`,
		"\x1b[1;31m«" + key + "»\x1b[0m",
		"?h=Bearer%20«" + key + "»&x=1",
		"密钥是«" + key + "»。",
		"cookie «" + jwt + "».",
		"DB_PASSWORD=«hunter»\nDEBUG=true",
		"\ufeffDB_PASS=«s3cr3t!»\r\nSTRIPE_KEY=«" + hash + "»\r\n",
		`export JWT_SECRET="«correct-horse-battery»"`,
		"     7\tpassword: «hunter22»  # staging",
		`A=1\nPASSWORD=«hunter22»\nB=2`,
		"aws_secret_access_key = «" + line[:40] + "»",
		`{"apiKey": "«` + hash + `»", "name": "x"}`,
		`{\"client_secret\":\"«` + hash + `»\"}`,
		`token := "«` + hash + `»"`,
		`const apiKey: string = '«` + hash + `»';`,
		`var password string = "«p@ssw0rd»"`,
		`config['api_key'] = "«` + hash + `»"`,
		`'password' => '«tr0ub4dor&3»',`,
		"mysql --password=«hunter» -h db",
		"Server=db;Password=«hunter22»;Encrypt=true",
		"SMTP_PASSWORD=«a&b(c),9;z»\nPORT=25",
		"GET /v1?access_token=«" + hash + "»&page=2",
		"x-api-key: «" + hash + "»",
		"DATABASE_URL=postgres://app:«wint3r»@db:5432/app",
		"SECRET=redis://:«p@ss-word»@cache",
		`"url":"https:\/\/bob:«letmein»@example.com\/x"`,
		`curl -H "Authorization: Bearer «` + hash + `»" example.com`,
		"authorization: Basic «Ym9iOmxldG1laW4=»",
		`h.Set("Authorization", "Bearer «` + hash + `»")`,
		"password: «S3cure_Pass_2024»\nPOSTGRES_PASSWORD: «my_s3cret_pw»\r\npassword: «Xk9&mP2qL7vR»",
		"password: «john.doe99»\npassword: «Secure_Password_2024»\nsecret: «a1(b),c;d»\npassword: «Tr@vel&Fun»",
		"spring.datasource.password=«Pr0d_db_Pass9»\nmail.password = «my.s3cret.pw»",
		"Server=db;Password=«Str0ng_Pa55!»;\nServer=db;Pwd=«Xk9&mP2q»;Encrypt=true",
		"/login?password=«hunter_22»&next=home",
		"DB_PASSWORD_PROD=«hunter»\nAPI_KEY_PROD=«" + hash + "»\nSECRET_KEY_2=«" + hash + "»\nPASSWORD2=«hunter»",
		`{"dbPasswordEuWest1": "«wint3r!»", "api-key-old": "«` + hash + `»"}`,
		"postgres://app:«Ab3/xY9+q»@db/app amqp://app:«what?now1»@mq redis://:«/p@ss/w0rd»@cache:6379/0",
		"postgres://app:«wint3r»@db/app?owner=bob@example.com",
		"  - name: DB_PASSWORD\r\n    value: «hunter»\r\n  - name: DB_HOST\r\n    value: db1.internal",
		"11\t- name: API_TOKEN\n12\t  value: \"«" + hash + "»\"",
		`[{"name": "DB_PASSWORD", "value": "«hunter22»"}] <add key="SmtpPassword" value="«hunter23»"/>`,
		"<user>bob</user><password>«hunter»</password><s:ApiKey><![CDATA[«" + hash + "»]]></s:ApiKey>",
		`define('DB_PASSWORD','«hunter»'); define( "DB_PASS", "«a(b)&c1»" ); props.put("db.password", "«hunter22»")`,
		`login --password «hunter22» --api-key «` + hash + `» --db-pass '«letmein»' ["--password", "«hunter23»"]`,
		"curl -s -u bob:«letmein» a.example \\\n --user 'bob:«p@ss:w0rd»' -ubob:«hunter22»",
		"mysql -u root -p«hunter22» app",
		`sql.Open("mysql", "app:«p@ss/w0rd»@tcp(db:3306)/app") DSN=app:«letmein»@unix(/run/db)/app`,
		"https://hooks.slack.com/services/T0000/B0000/«" + random(24, mixedCase) + "»\\n",
		`https:\/\/discord.com\/api\/webhooks\/1234\/«` + random(68, mixedCase+"-_") + `»`,
		"-----BEGIN RSA PRIVATE KEY-----\r\n«" + line + "»\r\n«" + line2 + "»\r\n«AbCd12==»\r\n-----END RSA PRIVATE KEY-----",
		"1001\t-----BEGIN OPENSSH PRIVATE KEY-----\n1002\t«" + line + "»\n1003\t«AbCd»\n1004\t-----END OPENSSH PRIVATE KEY-----",
		`"private_key": "-----BEGIN PRIVATE KEY-----\n«` + line[:30] + `\/` + line[30:] + `»\n«AbCd»\n-----END PRIVATE KEY-----\n"`,
		"-----BEGIN EC PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n«" + line + "»\n(cut short)",
	}
}

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func marked(text string) string {
	var b strings.Builder
	at := 0
	for _, f := range Find(text) {
		b.WriteString(text[at:f.Start] + "«" + text[f.Start:f.End] + "»")
		at = f.End
	}
	return b.String() + text[at:]
}

func TestFindsSecretsAndNothingAroundThem(t *testing.T) {
	for _, want := range examplesOfSecrets() {
		if got := marked(unmarked(want)); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestFindsEveryVendorsFormat(t *testing.T) {
	for _, f := range formats() {
		key := f.prefix + random(f.least, upperCase) + strings.Repeat("."+random(8, upperCase), f.dots)
		want := []Finding{{4, 4 + len(key), f.kind}}
		if diff := cmp.Diff(want, Find("use "+key+" here")); diff != "" {
			t.Errorf("%s: %s", key, diff)
		}
	}
}

func TestLeavesOrdinaryCodeAlone(t *testing.T) {
	for _, text := range []string{
		`password = request.form["password"]`,
		`password: string;`,
		"    --- PASS: TestParseIPv6Zone/x9QzK4mWb7 (0.00s)\n--- PASS: TestKeel2\n",
		`Password: cfg.Database.Password,`,
		`password = getPassword2()`,
		`password = newPassword2`,
		`PrivateKey: testP256PrivateKey,`,
		`connect(PASSWORD=os.environ["P"])`,
		`if password == "" || token != "abc123def456ghi789" {`,
		`token := oauth2TokenFromContext`,
		`"password": "Enter your password"`,
		`"password": "请输入密码"`,
		`password = cfg.db2.value`,
		`password = s3_password`,
		`password: hashes[1]`,
		`password: String!`,
		"PASSWORD_FILE=secrets.txt\nPASSWORD_MIN_LENGTH=100000\nSECRET_NAME=prod-db-1\nPASSENGER_2=robert",
		`passwordPattern = "^[a-z0-9]+$"`,
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db1, key: password}",
		`<password>${env.PASSWORD}</password> <input name="password" value="">`,
		`Param(name="DB_PASSWORD", value=chosen_by_user)`,
		`pick("password", "username"); need("DB_PASSWORD", "DB_USER")`,
		`the --password option; --password PASSWORD; --password-stdin registry1.example; --password --port=5432`,
		`docker run -u 1000:1000 -p8080:80 image; curl -u "$USER:$PASS"`,
		`"%s:%s@tcp(%s)/app" user:password@tcp(db)/app`,
		`http://host:8080/a?to=bob@example.com http://[::1]:80/a@b file://C:/Users/a@b http://host:port/a@b`,
		`https://hooks.slack.com/services/T0000/B0000/XXXXXXXXXXXXXXXXXXXXXXXX`,
		`PASSWORD=${DB_PASSWORD}`,
		`API_KEY=your-api-key-here`,
		`API_KEY="$OPENAI_API_KEY"`,
		`secret: "{{ vault_secret_2 }}"`,
		`PWD=/home/me/project2`,
		`CACHE_KEY = "user_profile_v2"`,
		`max_tokens=4096, bypass="level-2!"`,
		`token: "IDENTIFIER_LITERAL"`,
		`key: "` + random(32, hexDigits) + `"`,
		`commit ` + random(40, hexDigits),
		`postgres://postgres:postgres@localhost:5432/db https://user:password@host http://localhost:8080/@me`,
		`Authorization: Bearer $TOKEN`,
		`Authorization: required for every endpoint`,
		`pip install sk-learn-compatible-estimators task-0123456789abcdef0123`,
		"const header = \"-----BEGIN PRIVATE KEY-----\"\nconst footerOfThePemBlock = \"-----END PRIVATE KEY-----\"",
		"-----BEGIN PUBLIC KEY-----\n" + random(64, mixedCase) + "\n-----END PUBLIC KEY-----",
		"API_KEY=" + placeholderPrefix + "0a1b2c3d4e5f",
	} {
		if got := marked(text); got != text {
			t.Errorf("found a secret in %q", got)
		}
	}
}

// TestCorpus measures false positives: go test -run Corpus -v -corpus "$(go env GOROOT)/src"
func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus")
	}
	files, size, flagged, kinds := 0, 0, 0, map[string]int{}
	err := filepath.WalkDir(*corpus, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || !slices.Contains([]string{".go", ".py", ".js", ".ts"}, filepath.Ext(path)) {
			return err
		}
		data, err := os.ReadFile(path)
		found := Find(string(data))
		files, size, flagged = files+1, size+len(data), flagged+min(len(found), 1)
		for _, f := range found {
			if kinds[f.Kind]++; f.Kind != PrivateKey {
				t.Logf("%s: %s: %.90q", d.Name(), f.Kind, data[max(f.Start-24, 0):f.End])
			}
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
	t.Logf("%d files, %d MB; findings in %d files: %v", files, size>>20, flagged, kinds)
}

// BenchmarkHostile shows that no input makes a byte much dearer than in BenchmarkMask.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{
		"sk-", "eyJ.", "a", ":", "://", "a://b:c", "password=", `password:"`, "password:a://", "Authorization:", "token string=",
		"Bearer aaaaaaaaaaaaaaaaaaaaaaaa ", "-----BEGIN PRIVATE KEY-----", `\`, "PASSWORD=aaaaaaa1 ",
		"password:a&", "name:pass ", "</pass>", "('pass',", " --pass", " -u", "@tcp(", "hooks.slack.com/", "A_B_C_D=",
	} {
		text := escape(strings.Repeat(unit, 2<<20/len(unit)), 1)
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				NewMasker(nil).Begin(nil).Mask(text, 1)
			}
		})
	}
}
