from engramlint.cli import main

raise SystemExit(main())
