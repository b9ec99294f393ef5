S	0	200	*	*	*	*	*	first	*
S	1	150	*	*	*	*	*	second	*
S	2	120	*	*	*	*	*	third	*
C	0	1	*	*	*	*	*	first	*
C	1	1	*	*	*	*	*	second	*
C	2	1	*	*	*	*	*	third	*
