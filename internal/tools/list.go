// Package tools holds every tool, one to a file. A tool reaches a machine only through the host.Host that it is given.
package tools

import "github.com/auscult/auscult/internal/tool"

//go:generate go test -run TestReference -write-reference

// All lists the tools, in the order that help and the reference show them.
func All() []*tool.Tool {
	return []*tool.Tool{
		diagnoseHost,
		systemInfo,
		processList,
		processInfo,
		serviceList,
		serviceStatus,
		socketList,
		diskUsage,
		networkInfo,
		fileList,
		fileRead,
		loginList,
		logSearch,
		logSummary,
		timeline,
		metricHistory,
		packageList,
		containerList,
		containerInfo,
		hostList,
		serverStatus,
		runCommand,
		netProbe,
		gitInfo,
		githubInfo,
		projectInfo,
		pythonEnvAudit,
		codeScan,
		runScript,
		proposeFileWrite,
		proposeFileEdit,
		proposeUnitChange,
		proposePackageChange,
		proposeSignal,
		proposeScript,
		changeStatus,
	}
}
