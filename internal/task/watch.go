package task

// AsTaskUser runs f with the file permissions of a task that names no os_user,
// so that a file trigger sees no more than its job could.
func (r *Runner) AsTaskUser(f func() error) error {
	user, err := r.account("")
	if err != nil {
		return err
	}
	return user.Do(f)
}
