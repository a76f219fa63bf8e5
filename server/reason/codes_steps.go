package reason

// What operators do to steps, and what they are asked.
var (
	And                = declare("and", "%s; %s")
	TurnToCome         = declare("turn_to_come", "its turn has not come")
	DirectiveUnfit     = declare("directive_unfit", "an operator has held, skipped or released %s, which its definitions no longer allow")
	FinishedUnderHold  = declare("finished_under_hold", "its work has ended %s, and nothing that follows it starts until it is resumed")
	ResultUnfit        = declare("result_unfit", "it has succeeded before, but %s. Resume it to run it again, or skip it to keep that result")
	InputDiffers       = declare("input_differs", "its input list has changed (its length was %s, and is %s)")
	ValueDiffers       = declare("value_differs", "the value of %s has changed")
	ResultKeptBy       = declare("result_kept_by", "its earlier result was kept by %s")
	AsksApprovalAnew   = declare("asks_approval_anew", "waiting for %s to be approved anew")
	NotApprovedAnew    = declare("not_approved_anew", "%s was not approved anew")
	UndoesDoubted      = declare("undoes_doubted", "it undoes %s, which is in doubt and may still be running")
	ReportedLate       = declare("reported_late", "its agent has come back, and reports that it ended %s")
	ConfirmedStoppedBy = declare("confirmed_stopped_by", "confirmed stopped by %s")
)
