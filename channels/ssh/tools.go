package ssh

import "github.com/inturn-gateway/inturn/channels"

var execTool = channels.Tool{
	Name:        "ssh_exec",
	Description: "Run a command on an SSH target. The gateway logs in.",
	Fields: channels.Overlay(actionFields, channels.Fields{
		"command": channels.Field("string", "The command line, given to the remote shell as written."),
	}),
	Required: []string{"command"},
	Always:   true,
}

var actionFields = channels.Fields{
	"stdin":        channels.Field("string", "Text for the command's standard input."),
	"stdin_base64": channels.Field("string", "Standard input that is not text, in base64."),
}
