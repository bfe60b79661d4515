from bearing_tf.cli import main

raise SystemExit(main())
