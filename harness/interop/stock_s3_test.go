package interop

import (
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

func dial(t *testing.T, port int) error {
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
	if err == nil {
		conn.Close()
	}
	return err
}

// startSeaweed returns the address of an S3 server whose key has the id "gateway" and the secret credential.
func startSeaweed(t *testing.T) string {
	dir, port := t.TempDir(), freePort(t)
	args := []string{"server", "-s3", "-dir", dir, "-ip", "127.0.0.1", "-ip.bind", "127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0", "-volume.max=20", "-master.volumeSizeLimitMB=64",
		fmt.Sprint("-s3.port=", port), fmt.Sprint("-s3.port.grpc=", freePort(t)), "-s3.config", writeFile(t, dir+"/s3.json", `{"identities": [{"name": "gateway",
		"actions": ["Admin", "Read", "Write", "List"], "credentials": [{"accessKey": "gateway", "secretKey": "`+credential+`"}]}]}`)}
	for _, part := range []string{"master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, freePort(t)), fmt.Sprintf("-%s.port.grpc=%d", part, freePort(t)))
	}
	startQuietly(t, "weed", args...)
	await(t, func() (string, error) { return "", dial(t, port) })
	return fmt.Sprint("http://127.0.0.1:", port)
}

const boto3Script = `
import boto3
s3 = boto3.client("s3")
s3.put_object(Bucket="files", Key="a b/ü+.txt", Body=b"hello")
print(s3.get_object(Bucket="files", Key="a b/ü+.txt")["Body"].read(), s3.get_object(Bucket="files", Key="large")["ContentLength"])
`

// Over TLS the AWS tools frame an upload in chunks, with its checksum in a trailer.
func TestTheAWSToolsOnARealServer(t *testing.T) {
	t.Parallel()
	byHand(t, "weed", "aws", "python")
	s := initStock(t, "--for", "s3", "--url", startSeaweed(t))
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	key, err := x509.MarshalPKCS8PrivateKey(certified.TLS.Certificates[0].PrivateKey)
	check(t, err)
	writePEM(t, s.path("gateway.key"), "PRIVATE KEY", key)
	writePEM(t, s.path("gateway.crt"), "CERTIFICATE", certified.Certificate().Raw)
	config, err := os.ReadFile(s.path("inturn.yaml"))
	check(t, err)
	writeFile(t, s.path("inturn.yaml"), string(config)+"\ntls: {cert: gateway.crt, key: gateway.key}\n")
	s.start("AWS_ACCESS_KEY_ID=gateway", "AWS_SECRET_ACCESS_KEY="+credential)

	env := []string{"AWS_ENDPOINT_URL=" + s.URL + "/t/s3", "AWS_CA_BUNDLE=" + s.path("gateway.crt"), "AWS_ACCESS_KEY_ID=" + s.agent,
		"AWS_SECRET_ACCESS_KEY=unused", "AWS_DEFAULT_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true"}
	aws := func(line string) func() (string, error) {
		return func() (string, error) { return run(t, env, "aws", strings.Fields(line)...) }
	}
	large := make([]byte, 20<<20)
	rand.Read(large)
	s.expect(1, once, "make_bucket", aws("s3 mb s3://files"))
	s.expect(1, forTheJob, "upload:", aws("s3 cp "+writeFile(t, s.path("large"), string(large))+" s3://files/large"))
	s.expect(0, once, "large", aws("s3 ls s3://files"))
	s.expect(0, once, "download:", aws("s3 cp s3://files/large "+s.path("copy")))
	if copied, err := os.ReadFile(s.path("copy")); err != nil || string(copied) != string(large) {
		t.Errorf("the copy has %d bytes, %v", len(copied), err)
	}
	s.expect(1, once, fmt.Sprint("b'hello' ", len(large)), func() (string, error) { return run(t, env, "python", "-c", boto3Script) })

	// The tools choose these sizes of a part by themselves for objects of over 78 and 156 GiB.
	upload := func(partSize string, size int64) func() (string, error) {
		check(t, os.Truncate(writeFile(t, s.path("huge"), ""), size))
		writeFile(t, s.path("aws.ini"), "[default]\ns3 =\n  multipart_chunksize = "+partSize+"\n")
		return aws("s3 cp " + s.path("huge") + " s3://files/" + partSize)
	}
	env = append(env, "AWS_CONFIG_FILE="+s.path("aws.ini"))
	s.expect(1, forTheJob, "upload:", upload("16MB", 12*16<<20)) // more parts than are sent at once
	if output, _, err := s.approving(forTheJob, upload("32MB", 32<<20+1)); err == nil || !strings.Contains(output, "larger than 16 MiB") {
		t.Errorf("a part of 32 MiB printed %s", output)
	}
}
