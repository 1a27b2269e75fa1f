package channels_test

import (
	"path/filepath"
	"testing"

	"github.com/inturn-gateway/inturn/channels"
	"github.com/inturn-gateway/inturn/harness/channeltest"
	"github.com/inturn-gateway/inturn/harness/target"
	"github.com/inturn-gateway/inturn/lanes/config"
)

func TestSecretsOfOtherTargetsAndOfEarlierConfigurationsAreRedacted(t *testing.T) {
	web := channeltest.Answering(t, target.Answer{Body: []byte("a-long-secret-of-u admin AKIAEXAMPLE123456789 former")})
	file := func(secret string) string { return "{file: " + channeltest.WriteFile(t, secret) + "}" }
	var connector channels.Connector
	answerUnder := func(targets string) string {
		f := channeltest.New(t, "url: "+web.URL)
		f.Config = channeltest.Must(config.Parse(filepath.Join(t.TempDir(), "inturn.yaml"), []byte("targets: {"+targets+"}")))
		f.Set = channeltest.Must(connector.Connect(f.Config.Channels(), nil))
		defer f.Close()
		return string(f.Attempt(f.Write()).Result.Body)
	}
	const want = "[redacted] admin AKIAEXAMPLE123456789 [redacted]"
	channeltest.WantEqual(t, "at first", answerUnder(
		"t: {url: "+web.URL+", credential: {bearer: "+file("former")+"}},"+
			"u: {url: "+web.URL+", credential: {bearer: "+file("a-long-secret-of-u")+"}},"+
			"v: {url: "+web.URL+", credential: {aws: {region: r, service: s3, access_key_id: "+file("AKIAEXAMPLE123456789")+
			", secret_access_key: "+file("admin")+"}}}"), want)
	channeltest.WantEqual(t, "after a reload", answerUnder("t: {url: "+web.URL+", credential: {bearer: "+file("present")+"}}"), want)
}
