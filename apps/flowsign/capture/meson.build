flag_sources += files('flags.cpp')
tool_dependencies += dependency('zlib', include_type: 'system')
tool_sources += files(
  'capture_signer.cpp', 'capture_verifier.cpp', 'datagram.cpp', 'describe_capture.cpp',
  'describe_packet.cpp', 'filter.cpp', 'flow_findings.cpp', 'frame.cpp', 'gaps.cpp', 'input.cpp',
  'inspect.cpp', 'link.cpp', 'offload.cpp', 'overwrite.cpp', 'reader.cpp', 'reassembly.cpp',
  'report_text.cpp', 'run_files.cpp', 'sign.cpp', 'snap_lengths.cpp', 'verify.cpp',
  'verify_report.cpp', 'writer.cpp',
)
