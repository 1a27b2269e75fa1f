// The wire types of lanes/api, as far as the page reads them. No browser loads this file.

/**
 * @typedef {"pending" | "approved" | "dispatched" | "unknown" | "succeeded" | "failed" |
 *   "rejected" | "expired" | "cancelled" | "abandoned"} State
 */

/**
 * @typedef {object} Ticket
 * @property {string} ref
 * @property {string} lane
 * @property {number} ticket
 * @property {string} [action]
 * @property {string} caller
 * @property {State} state
 * @property {string} note
 * @property {string} digest
 * @property {Call} request
 * @property {string} [reason]
 * @property {string} [why]
 * @property {boolean} [read]
 * @property {{id: string, name: string, process?: Process}} [session]
 * @property {string} [key]
 * @property {string[]} [after]
 * @property {string} [twin_of]
 * @property {string} changed_at
 * @property {string} [expires_at]
 * @property {number} [quorum]
 * @property {string[]} [reviewers]
 * @property {string[]} [endorsed_by]
 * @property {{params: Record<string, string>, for: string}} [offer]
 * @property {Act} [decision]
 * @property {Act} [resolution]
 * @property {number} [attempt]
 * @property {string} [detail]
 * @property {{path: string, status?: string}} [poll]
 * @property {Result} [result]
 */

/**
 * @typedef {object} Call
 * @property {string} target
 * @property {string} destination
 * @property {string} [method]
 * @property {string} [path]
 * @property {Record<string, string>} [headers]
 * @property {Record<string, string>} [fixed_headers]
 * @property {string} [body]
 * @property {string} [body_base64]
 * @property {{name: string, value: string}[]} [form]
 * @property {string} [ticket_field]
 * @property {string} [idempotency_header]
 * @property {string} [command]
 * @property {string} [stdin]
 * @property {string} [stdin_base64]
 * @property {string} timeout
 */

/**
 * @typedef {object} Result
 * @property {number} [status]
 * @property {Record<string, string>} [headers]
 * @property {string} [body]
 * @property {string} [body_base64]
 * @property {number} [exit_code]
 * @property {string} [stdout]
 * @property {string} [stdout_base64]
 * @property {string} [stderr]
 * @property {string} [stderr_base64]
 * @property {boolean} [truncated]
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
 * @property {string} [damage]
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} agent
 * @property {string} [name]
 * @property {Process} [process]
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
/** @typedef {{lane: string, position: number, action: string, params?: Record<string, string>, by: string, until: string}} Grant */
/** @typedef {{name: string, paused: boolean, damage?: string}} Status */
/** @typedef {{lane: Lane, cards: Ticket[]}} Change */

export {};
