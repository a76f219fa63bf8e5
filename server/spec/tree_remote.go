package spec

// checkRemoteTasks refuses the tasks of a definition that could never run on the host or the bucket that they name.
func (b *builder) checkRemoteTasks(ref Ref) {
	switch def := b.node(ref).def.(type) {
	case *Job:
		b.checkRemoteTask(place{in: ref}, &def.Task, &def.TaskOptions)
	case *Stepset:
		for i := range def.Steps {
			b.checkRemoteTask(place{ref, ItemAt("steps", i)}, &def.Steps[i].Task, &def.Steps[i].TaskOptions)
		}
	}
}

func (b *builder) checkRemoteTask(at place, task *Task, options *TaskOptions) {
	check := func(location, name, osUser string, startsProcess bool) {
		if !IsName(name) {
			return
		}
		target, found := b.defs.Lookup(Targets, name).(*Target)
		here := place{at.in, Within(at.at, location)}
		switch {
		case !found:
		case target.S3 != nil && startsProcess:
			b.failf(here, "the target %s is a bucket, so no program can run on it", name)
		case target.SSH != nil && target.SSH.User != "" && osUser != "" && !isTemplate(osUser) && osUser != target.SSH.User:
			b.failf(here, "a task on the target %s runs as its ssh user, %s, so it cannot have the os_user %s",
				name, target.SSH.User, osUser)
		}
	}
	checkEnd := func(location string, end TransferEnd) {
		if end.Target == "" {
			end.Target = options.Target
		}
		check(location, end.Target, end.OSUser, end.Command != nil)
	}
	if transfer := task.TransferFile; transfer != nil {
		checkEnd("transfer_file.from", transfer.From)
		checkEnd("transfer_file.to", transfer.To)
	} else if task.NeedsHost() {
		check("target", options.Target, options.OSUser, task.Command != nil || task.Shell != nil)
	}
}
