from moorage.server.cli import main

raise SystemExit(main())
