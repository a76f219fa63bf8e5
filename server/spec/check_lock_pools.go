package spec

// CheckLockPools finds the locks of a job or a job set that do not suit the lock pool of their name.
func CheckLockPools(flow Flow, defs Resolver) []Fault {
	var c checker
	for i, lock := range flow.Options().Locks {
		if lock.Type != LockGlobal || !IsName(lock.Name) {
			continue
		}
		at := ItemAt("locks", i)
		switch pool, found := defs.Lookup(LockPools, lock.Name).(*LockPool); {
		case !found && lock.Units > 0:
			c.failf(at+".units", "there is no lock pool %s to take units of", lock.Name)
		case !found || pool.unknown.hides(""):
		case lock.Limit > 0:
			c.failf(at+".limit", "%s is a lock pool, so its capacity is the limit", lock.Name)
		case lock.Units > pool.Capacity && !pool.unknown.hides("capacity"):
			c.failf(at+".units", "%d is more than the capacity of the lock pool %s, which is %d", lock.Units, lock.Name, pool.Capacity)
		}
	}
	return c.faults
}
