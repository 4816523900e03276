from reflexnb.cli.main import main

raise SystemExit(main())
