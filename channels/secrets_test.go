package channels

import (
	"path/filepath"
	"testing"

	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestSecretsOfOtherTargetsAndOfEarlierConfigurationsAreRedacted(t *testing.T) {
	web := answering(t, target.Answer{Body: []byte("a-long-secret-of-u admin AKIAEXAMPLE123456789 former")})
	file := func(secret string) string { return "{file: " + writeFile(t, secret) + "}" }
	var connector Connector
	answerUnder := func(targets string) string {
		f := &fixture{tb: t, config: must(config.Parse(filepath.Join(t.TempDir(), "inturn.yaml"), []byte("targets: {"+targets+"}")))}
		f.Set = must(connector.Connect(f.config, nil))
		defer f.Close()
		return string(f.send(f.write()).Result.Body)
	}
	const want = "[redacted] admin AKIAEXAMPLE123456789 [redacted]"
	wantEqual(t, "at first", answerUnder(
		"t: {url: "+web.URL+", credential: {bearer: "+file("former")+"}},"+
			"u: {url: "+web.URL+", credential: {bearer: "+file("a-long-secret-of-u")+"}},"+
			"v: {url: "+web.URL+", credential: {aws: {region: r, service: s3, access_key_id: "+file("AKIAEXAMPLE123456789")+
			", secret_access_key: "+file("admin")+"}}}"), want)
	wantEqual(t, "after a reload", answerUnder("t: {url: "+web.URL+", credential: {bearer: "+file("present")+"}}"), want)
}
