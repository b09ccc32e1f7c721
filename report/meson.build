reading_sources += files(
  'document.c', 'findings_json.c', 'inspection_json.c', 'job_json.c', 'job_report.c', 'json_report.c', 'memory_json.c', 'page_report.c',
  'process_json.c', 'text_report.c', 'timeline.c', 'layout/html.c', 'layout/perfetto.c',
  'layout/terminal.c', 'views/diff.c', 'views/inspection.c', 'views/job.c', 'views/ledgers.c', 'views/lists.c',
  'views/memory.c', 'views/omissions.c', 'views/parts.c', 'views/summary.c', 'views/timeline.c', 'views/verdicts.c',
  'words/changes.c', 'words/findings.c', 'words/jobs.c', 'words/launches.c', 'words/ledgers.c',
  'words/memory.c', 'words/memory_findings.c', 'words/parts.c', 'words/process.c', 'words/stacks.c', 'words/units.c',
  'startup_groups.c', 'startup_json.c', 'startup_timeline.c', 'views/startup.c', 'words/startup.c', 'words/startup_findings.c',
)

# The page's bytes, for html.c to include.
page = custom_target(output: 'page_bytes.h', capture: true,
  input: ['layout/page/page.html', 'layout/page/page.css', 'layout/page/dom.js', 'layout/page/timeline.js',
          'layout/page/ranks.js', 'layout/page/memory.js', 'layout/page/document.js'],
  command: ['sh', '-c', '{ cat "$0"; echo "<style>"; cat "$1"; echo "</style><script>"; shift; cat "$@"; echo "</script>"; }' +
            ' | od -An -v -tu1 | sed -E "s/[0-9]+/&,/g"', '@INPUT@'])

reading = static_library('reading', reading_sources, page, include_directories: root,
  dependencies: reading_dependencies)
