package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/tejun-scheduler/tejun/internal/agent/filewatch"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// An Identity is that of the agent's host, which a target with no credential may borrow.
type Identity struct {
	Buckets     []string // those for which it may be used
	Credentials *credentials.Credentials
}

// HostIdentity is what AWS's variables, its credentials file, or the role of the host or the pod gives.
// None is looked for until one of the buckets is used.
func HostIdentity(buckets []string) Identity {
	providers := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}, &credentials.IAM{}}
	return Identity{Buckets: buckets, Credentials: credentials.NewChainCredentials(providers)}
}

// A bucket's files are its objects. The path /in/a.csv is the key in/a.csv.
type bucket struct {
	*spec.S3
	core *minio.Core
}

func (p *Pool) bucket(target *wire.Remote) (*bucket, error) {
	signer, err := p.signerFor(target)
	if err != nil {
		return nil, err
	}
	endpoint, err := target.S3.URL()
	if err != nil {
		return nil, Refused.errorf("the endpoint of the target %s %v", target.Target, err)
	}
	transport, err := p.transport()
	if err != nil {
		return nil, err
	}
	options := &minio.Options{Creds: signer, Secure: endpoint.Scheme == "https", Region: target.S3.Region, Transport: transport}
	core, err := minio.NewCore(endpoint.Host, options)
	if err != nil {
		return nil, Refused.errorf("cannot use %s: %v", target.S3, err)
	}
	return &bucket{S3: target.S3, core: core}, nil
}

func (p *Pool) signerFor(target *wire.Remote) (*credentials.Credentials, error) {
	value := func(key string) string { return strings.TrimSpace(target.Keys[key]) } // one read from a file ends with a line break
	id, secret := value(wire.KeyAccessKeyID), value(wire.KeySecretAccessKey)
	switch {
	case target.S3.Credential == "" && slices.Contains(p.identity.Buckets, target.S3.Bucket):
		return p.identity.Credentials, nil
	case target.S3.Credential == "":
		return nil, Refused.errorf("the target %s has no credential, and the bucket %s is not in this agent's --allow-identity-for",
			target.Target, target.S3.Bucket)
	case id == "" || secret == "":
		return nil, Refused.errorf("the credential %s lacks access_key_id or secret_access_key", target.S3.Credential)
	}
	return credentials.NewStaticV4(id, secret, value(wire.KeySessionToken)), nil
}

func keyOf(name string) string { return strings.TrimLeft(name, "/") }

func (b *bucket) urlOf(name string) string { return "s3://" + b.Bucket + "/" + keyOf(name) }

// checkKey refuses what one store would take as it is, and another would resolve to some other key.
func (b *bucket) checkKey(operation, name string) error {
	if key := keyOf(name); key == "" || path.Clean("/"+key) != "/"+key {
		return fmt.Errorf("%s %s: a key must name an object, and no part of it may be empty, \".\" or \"..\"",
			operation, b.urlOf(name))
	}
	return nil
}

// refusals are the codes with which a store turns down all requests, whatever their keys.
var refusals = []string{
	"InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "InvalidTokenId", "RequestTimeTooSkewed",
	"AuthorizationHeaderMalformed", "PermanentRedirect", "InvalidRegion", "InvalidBucketName",
}

// explain sorts an error that is left after the library's own retries. With no answer, it is of the kind unanswered.
func (b *bucket) explain(ctx context.Context, operation, name string, err error, unanswered FailureKind) error {
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !answered || answer.StatusCode >= http.StatusInternalServerError:
		return unanswered.errorf("cannot %s %s: the connection to %s failed: %v",
			operation, b.urlOf(name), b.core.EndpointURL().Host, err)
	case answer.Code == minio.NoSuchBucket:
		return Refused.errorf("there is no bucket %s", b.S3)
	case slices.Contains(refusals, answer.Code):
		return Refused.errorf("%s refuses the request: %s: %s", b.S3, answer.Code, answer.Message)
	case answer.Code == minio.NoSuchKey:
		err = fs.ErrNotExist
	case answer.StatusCode == http.StatusForbidden:
		err = fmt.Errorf("%w: %s", fs.ErrPermission, answer.Message)
	}
	return &fs.PathError{Op: operation, Path: b.urlOf(name), Err: err}
}

func (b *bucket) Home(context.Context) (string, error) { return "/", nil }

func (b *bucket) Browse(ctx context.Context, look func(filewatch.Directories) error) error {
	return look(listing{b, ctx})
}

// A listing shows a bucket's keys as directories, parted by slashes.
type listing struct {
	*bucket
	ctx context.Context
}

// Entry asks for a list, since the answer to a HEAD does not tell a missing key from a missing bucket.
func (l listing) Entry(name string) (filewatch.Entry, error) {
	dir, base := path.Split(name)
	entries, err := l.List(dir, base)
	for _, entry := range entries {
		if entry.Name == base {
			return entry, nil
		}
	}
	if err == nil {
		err = fs.ErrNotExist
	}
	return filewatch.Entry{}, err
}

func (l listing) List(dir, prefix string) ([]filewatch.Entry, error) {
	var entries []filewatch.Entry
	for object := range l.core.ListObjectsIter(l.ctx, l.Bucket, minio.ListObjectsOptions{Prefix: keyOf(dir + prefix)}) {
		if object.Err != nil {
			return nil, l.explain(l.ctx, "list", dir+prefix, object.Err, Unreachable)
		}
		name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, keyOf(dir)), "/")
		if name != "" { // consoles make an empty object for a folder
			entry := filewatch.Entry{Name: name, IsDir: isDir, Size: object.Size, ModTime: object.LastModified, Tag: object.ETag}
			entries = append(entries, entry)
		}
	}
	return entries, context.Cause(l.ctx) // a list that is cancelled ends with no error
}

func (b *bucket) Open(ctx context.Context, name string) (Source, error) {
	if err := b.checkKey("read", name); err != nil {
		return nil, err
	}
	body, info, _, err := b.core.GetObject(ctx, b.Bucket, keyOf(name), minio.GetObjectOptions{})
	if err != nil {
		return nil, b.explain(ctx, "read", name, err, Unreachable)
	}
	return &object{ReadCloser: body, bucket: b, ctx: ctx, info: info}, nil
}

// An object is one version of a key, being read. It is its own fs.FileInfo.
type object struct {
	io.ReadCloser
	bucket *bucket
	ctx    context.Context
	info   minio.ObjectInfo
}

func (o *object) Read(p []byte) (int, error) {
	n, err := o.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		return n, io.EOF
	}
	return n, o.bucket.explain(o.ctx, "read", o.info.Key, err, Broken)
}

func (o *object) Stat() (fs.FileInfo, error) { return o, nil }
func (o *object) Name() string               { return o.bucket.urlOf(o.info.Key) }
func (o *object) Size() int64                { return o.info.Size }
func (o *object) Mode() fs.FileMode          { return 0o644 }
func (o *object) ModTime() time.Time         { return o.info.LastModified }
func (o *object) IsDir() bool                { return false }
func (o *object) Sys() any                   { return nil }
