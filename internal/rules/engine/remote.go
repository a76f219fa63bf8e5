package engine

import (
	"crypto/sha256"
	"fmt"

	"github.com/tejun-scheduler/tejun/server/reason"
	"github.com/tejun-scheduler/tejun/server/spec"
	"github.com/tejun-scheduler/tejun/server/wire"
)

// remoteTarget returns the host or the bucket on which a task that has been routed does its work, or nil if
// that is its agent's own host. The kinds that need no host, such as sql, are always run by the agent itself.
func (r *Run) remoteTarget(n *Node) *spec.Target {
	if n.detail().Route == "" || !n.unit.task.NeedsHost() {
		return nil
	}
	name := n.detail().Target
	if name == "" && n.holder().Role == RoleTarget {
		name = n.targets()[0]
	}
	if target := r.target(name); target.IsRemote() {
		return target
	}
	return nil
}

// noteReach records the features that an agent needs for a task's target and its secrets. An older
// agent would run the task on its own host, or with no secret.
func (r *Run) noteReach(n *Node) error {
	var features []string
	target, usesVault := r.remoteTarget(n), r.holdsVaultValue(n)
	if target != nil {
		if target.S3 != nil && n.startsProcess() {
			return reason.ProcessOnBucket.With(target.Name)
		}
		features = []string{wire.FeatureSSH}
		if target.S3 != nil {
			features = []string{wire.FeatureS3}
		}
	}
	if usesVault { // an agent that reaches targets can also fetch a deferred login
		features = append(features, wire.FeatureVault)
	}
	if len(features)+len(n.detail().Features) > 0 {
		n.editDetail().Features = features
	}
	return nil
}

func (n *Node) startsProcess() bool {
	end := n.transferEnd()
	return n.unit.task.Command != nil || n.unit.task.Shell != nil || (end != nil && end.Command != nil)
}

// fillOnTarget fills an assignment, and adds how to reach its target if that is a host or a bucket.
func (r *Run) fillOnTarget(a *wire.Assignment, n *Node, agentRoot string) error {
	target := r.remoteTarget(n)
	if target == nil {
		return r.fillAssignment(a, n, agentRoot)
	}
	// No value can hold this text, which nobody can foresee.
	root := fmt.Sprintf("/tejun-root-%.16x", sha256.Sum256(r.world.AttemptKey(a.AttemptID)))
	if err := r.fillAssignment(a, n, root); err != nil {
		return err
	}
	// The os_user of a whole transfer is for its other end.
	end := n.transferEnd()
	if target.SSH != nil && a.OSUser != "" && a.OSUser != target.SSH.User && (end == nil || end.OSUser != "") {
		return reason.OSUserOverSSH.With(target.Name, target.SSH.User)
	}
	remote, err := Login(r.world, target, r.Header.User)
	if err != nil {
		return err
	}
	remote.Root = root
	a.Remote, a.Secrets = remote, append(a.Secrets, remote.Secrets()...)
	a.SealKey = r.world.AttemptKey(a.AttemptID)
	return nil
}

// Login says how a remote target is reached in a user's work.
func Login(world World, target *spec.Target, user string) (*wire.Remote, error) {
	name := target.LoginCredential()
	if name == "" {
		return wire.RemoteOf(target), nil
	}
	credential, err := namedCredential(world, spec.Ref{Kind: spec.Targets, Name: target.Name}, name, user)
	if err != nil {
		return nil, err
	}
	return wire.RemoteOf(target, credential.Values, credential.ValuesWO), nil
}

// LoginWith is Login for a credential that may be in Vault. If secrets is nil, it also lists those that must be read.
func LoginWith(world World, target *spec.Target, user string, secrets VaultSecrets) (*wire.Remote, []string, error) {
	withVault := &vaultWorld{World: world, secrets: secrets}
	remote, err := Login(withVault, target, user)
	return remote, withVault.paths, err
}
