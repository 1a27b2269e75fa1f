// The wire types of this package and of lanes/api, as far as the page reads them. No browser loads this file.

/**
 * @typedef {"pending" | "approved" | "dispatched" | "unknown" | "succeeded" | "failed" |
 *   "rejected" | "expired" | "cancelled" | "abandoned"} State
 */

/**
 * A ticket with its whole story.
 * @typedef {object} Ticket
 * @property {string} ref
 * @property {string} lane
 * @property {number} ticket
 * @property {string} [action]
 * @property {string} caller
 * @property {State} state
 * @property {string} note
 * @property {string} digest
 * @property {{target: string, destination: string, timeout: string}} request
 * @property {Section[]} call
 * @property {Section[]} change its preview
 * @property {{taken_at: string, compared?: boolean}} [preview]
 * @property {boolean} [previewing] it cannot be approved until its preview is here
 * @property {boolean} [reopened]
 * @property {Section[]} finding the latest answer of its check
 * @property {{checked_at?: string}} [check]
 * @property {boolean} [withheld] it names other reviewers, so only its state and who decides it are here
 * @property {boolean} [quorum_unreachable]
 * @property {string} [warning]
 * @property {boolean} [erased]
 * @property {boolean} [while_connected]
 * @property {string} [reason]
 * @property {string} [why]
 * @property {boolean} [read]
 * @property {{id: string, name: string, process?: Process}} [session]
 * @property {string} [key]
 * @property {string[]} [after]
 * @property {string} [twin_of]
 * @property {string} [expires_at]
 * @property {number} [quorum]
 * @property {string[]} [reviewers]
 * @property {string[]} [endorsed_by]
 * @property {{params: Record<string, string>, for: string}} [offer]
 * @property {string} [for_covers] what an approval for a length of time would cover besides
 * @property {Act} [decision]
 * @property {Act} [resolution]
 * @property {number} [attempt]
 * @property {string} [detail]
 * @property {{path: string, status?: string}} [poll]
 * @property {Section[]} answer
 * @property {{sections: Section[], truncated?: boolean}} [running] the latest output of a call in flight
 * @property {{traceparent: string, tracestate?: string}} [trace]
 * @property {string} [verdict] the answer in brief
 * @property {boolean} [unfinished] the target took the call and has not said that the work is done
 * @property {string} [refusal] why this reviewer cannot decide it
 * @property {boolean} [may_stop] this reviewer may cancel it
 * @property {LogEvent[]} events
 * @property {number} [omitted] how many events are left out
 * @property {LogEvent} [grant] the event that made the grant which approved it
 * @property {Row[]} earlier the tickets just before it, the nearest first
 */

/**
 * A labelled part of a call or an answer. Content, source, names and values are bytes, in base64.
 * @typedef {object} Section
 * @property {string} label
 * @property {"text" | "script" | "json" | "diff" | "fields" | "bytes" | "note" | "warning"} kind
 * @property {string} [content]
 * @property {{name?: string, value?: string, detail?: string, binary?: boolean}[]} [fields]
 * @property {string} [source] the exact bytes, if the content was decoded from them
 * @property {boolean} [minor]
 */

/**
 * A ticket as a list shows it.
 * @typedef {object} Row
 * @property {boolean} [reopened]
 * @property {string} lane
 * @property {number} ticket
 * @property {State} state
 * @property {boolean} [unfinished]
 * @property {string} [action]
 * @property {string} caller
 * @property {string} target
 * @property {string} line the start of the call
 * @property {string} accepted_at
 * @property {string} [expires_at]
 * @property {number} [quorum]
 * @property {number} [votes]
 * @property {boolean} [mine] it waits for something that this reviewer can give
 * @property {boolean} [withheld]
 */

/**
 * @typedef {object} Lane
 * @property {string} lane
 * @property {boolean} [unordered]
 * @property {number} last_ticket
 * @property {number} open
 * @property {number} [head]
 * @property {State} [head_state]
 * @property {string} [head_since]
 * @property {boolean} [held]
 * @property {boolean} [paused]
 * @property {LogEvent} [pause]
 * @property {string} [damage]
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} agent
 * @property {string} [name]
 * @property {Process} [process]
 * @property {(Process & {calls: number})[]} [processes]
 * @property {"active" | "ended" | "revoked"} state
 * @property {string} first_call
 * @property {string} last_call
 * @property {number} calls
 * @property {string[]} recent
 * @property {Grant[]} [grants]
 */

/**
 * @typedef {object} LogEvent
 * @property {string} id
 * @property {string} lane
 * @property {number} position
 * @property {string} time
 * @property {number} [ticket]
 * @property {string} event
 * @property {string} [action]
 * @property {string} [caller]
 * @property {string} [call]
 * @property {number} [attempt]
 * @property {string} [outcome]
 * @property {number} [status]
 * @property {number} [exit_code]
 * @property {string} [progress]
 * @property {string} [resolution]
 * @property {number} [waiting_for]
 * @property {number} [grant]
 * @property {string} [subject]
 * @property {string} [actor]
 * @property {string} [via]
 * @property {string} [reason]
 */

/** @typedef {{by: string, via: string, reason?: string, grant?: number, as?: string}} Act */
/** @typedef {{pid: number, executable?: string, host?: string, verified: boolean}} Process */
/** @typedef {{ref: string, lane: string, action?: string, params?: Record<string, string>, covers: string, by: string, until: string, may_stop?: boolean}} Grant */

/** @typedef {{action: string, budget: string, caller?: string, max: number, left: number}} Budget */
/** @typedef {{name: string, roles: string[], lanes?: string[], paused: boolean, pause?: LogEvent, may_toggle?: boolean, draining?: boolean, damage?: string}} Status */
/** @typedef {{snapshot?: boolean, used?: boolean, status?: Status, lanes: Lane[], rows: Row[]}} Update */

export {};
