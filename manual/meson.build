# The findings are listed once, in their header.
findings = []
foreach line : fs.read('../findings/finding.h').split('\n')
  if line.strip().startswith('X(')
    findings += line.split('(')[1].split(',')[0].replace('_', '-')
  endif
endforeach

values = {
  'VERSION': meson.project_version(),
  'FINDINGS': ' '.join(findings),
  'FINDINGS_IN_ROFF': ',\n'.join(findings).replace('-', '\\-'),
}
foreach name, place : {
  'ctxtrace.1': get_option('mandir') / 'man1/ctxtrace.1',
  'completion.bash': get_option('datadir') / 'bash-completion/completions/ctxtrace',
  'completion.zsh': get_option('datadir') / 'zsh/site-functions/_ctxtrace',
}
  configure_file(input: name, output: fs.name(place), configuration: values,
                 install_dir: fs.parent(place))
endforeach
