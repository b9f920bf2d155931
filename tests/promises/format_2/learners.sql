SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.action_sets (
    learner integer NOT NULL,
    id bigint NOT NULL,
    digest text NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.belated_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.events (
    learner integer NOT NULL,
    number bigint NOT NULL,
    kind text NOT NULL,
    stamp double precision NOT NULL,
    clock double precision NOT NULL,
    at double precision NOT NULL,
    decision text,
    key text NOT NULL,
    revision integer NOT NULL,
    request text NOT NULL,
    value double precision,
    early boolean,
    journey text,
    subject text,
    action text,
    probability double precision,
    held_out boolean,
    holdout double precision,
    earlier text,
    action_set bigint,
    size integer,
    deferred boolean,
    ranking text,
    item text
);
CREATE TABLE public.learners (
    id integer NOT NULL,
    name text NOT NULL,
    settings text NOT NULL,
    salt text NOT NULL,
    last_event bigint NOT NULL,
    last_stamp double precision NOT NULL,
    duplicates bigint NOT NULL,
    generation bigint NOT NULL,
    uid text DEFAULT ''::text NOT NULL,
    reports bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.learners_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.learners_id_seq OWNED BY public.learners.id;
CREATE TABLE public.retired (
    learner integer NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.snapshots (
    learner integer NOT NULL,
    part text NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.unvacuumed (
    id text NOT NULL,
    cause text NOT NULL
);
ALTER TABLE ONLY public.learners ALTER COLUMN id SET DEFAULT nextval('public.learners_id_seq'::regclass);
COPY public.action_sets (learner, id, digest, content) FROM stdin;
1	1	c51ef879819a93df5ee3e558420a93b1	["coupon","reminder"]
1	64	a6817f4e67cd82d34b939e96de1d4d0d	[{"id":"coupon","features":{"price":9.5}},"reminder"]
2	1	81875b59ddb8a818d3c16e6bf9be1bfc	["short","long"]
3	1	81875b59ddb8a818d3c16e6bf9be1bfc	["short","long"]
4	1	716ff9bd6a3d8fe9b6de077bf25521d0	[{"id":"paid","features":{},"cost":0.25},"news","sport"]
\.
COPY public.belated_version (version_num) FROM stdin;
2
\.
COPY public.events (learner, number, kind, stamp, clock, at, decision, key, revision, request, value, early, journey, subject, action, probability, held_out, holdout, earlier, action_set, size, deferred, ranking, item) FROM stdin;
1	1	decision	1800000000	1800000000	1800000000	d0		0	{"context":{"country":"Österreich","visits":0,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	2	reward	1800003600	1800003600	1800003600	d0	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	3	decision	1800003600	1800003600	1800003600	d1		0	{"context":{"country":"Österreich","visits":1,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	4	decision	1800007200	1800007200	1800007200	d2		0	{"context":{"country":"Österreich","visits":2,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	5	reward	1800010800	1800010800	1800010800	d2	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	6	decision	1800010800	1800010800	1800010800	d3		0	{"context":{"country":"Österreich","visits":3,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	7	decision	1800014400	1800014400	1800014400	d4		0	{"context":{"country":"Österreich","visits":4,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	8	reward	1800018000	1800018000	1800018000	d4	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	9	decision	1800018000	1800018000	1800018000	d5		0	{"context":{"country":"Österreich","visits":5,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	10	decision	1800021600	1800021600	1800021600	d6		0	{"context":{"country":"Österreich","visits":6,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	11	reward	1800025200	1800025200	1800025200	d6	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	12	decision	1800025200	1800025200	1800025200	d7		0	{"context":{"country":"Österreich","visits":7,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	13	decision	1800028800	1800028800	1800028800	d8		0	{"context":{"country":"Österreich","visits":8,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	99	\N	\N	\N
1	14	reward	1800032400	1800032400	1800032400	d8	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	15	decision	1800032400	1800032400	1800032400	d9		0	{"context":{"country":"Österreich","visits":9,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	101	\N	\N	\N
1	16	decision	1800036000	1800036000	1800036000	d10		0	{"context":{"country":"Österreich","visits":10,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	17	reward	1800039600	1800039600	1800039600	d10	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	18	decision	1800039600	1800039600	1800039600	d11		0	{"context":{"country":"Österreich","visits":11,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	19	decision	1800043200	1800043200	1800043200	d12		0	{"context":{"country":"Österreich","visits":12,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	20	reward	1800046800	1800046800	1800046800	d12	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	21	decision	1800046800	1800046800	1800046800	d13		0	{"context":{"country":"Österreich","visits":13,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	22	decision	1800050400	1800050400	1800050400	d14		0	{"context":{"country":"Österreich","visits":14,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	23	reward	1800054000	1800054000	1800054000	d14	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	24	decision	1800054000	1800054000	1800054000	d15		0	{"context":{"country":"Österreich","visits":15,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	25	decision	1800057600	1800057600	1800057600	d16		0	{"context":{"country":"Österreich","visits":16,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	26	reward	1800061200	1800061200	1800061200	d16	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	27	decision	1800061200	1800061200	1800061200	d17		0	{"context":{"country":"Österreich","visits":17,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	28	decision	1800064800	1800064800	1800064800	d18		0	{"context":{"country":"Österreich","visits":18,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	29	reward	1800068400	1800068400	1800068400	d18	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	30	decision	1800068400	1800068400	1800068400	d19		0	{"context":{"country":"Österreich","visits":19,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	31	decision	1800072000	1800072000	1800072000	d20		0	{"context":{"country":"Österreich","visits":20,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	32	reward	1800075600	1800075600	1800075600	d20	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	33	decision	1800075600	1800075600	1800075600	d21		0	{"context":{"country":"Österreich","visits":21,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	34	decision	1800079200	1800079200	1800079200	d22		0	{"context":{"country":"Österreich","visits":22,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	35	reward	1800082800	1800082800	1800082800	d22	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	36	decision	1800082800	1800082800	1800082800	d23		0	{"context":{"country":"Österreich","visits":23,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	37	decision	1800086400	1800086400	1800086400	d24		0	{"context":{"country":"Österreich","visits":24,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	38	reward	1800090000	1800090000	1800090000	d24	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	39	decision	1800090000	1800090000	1800090000	d25		0	{"context":{"country":"Österreich","visits":25,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	40	decision	1800093600	1800093600	1800093600	d26		0	{"context":{"country":"Österreich","visits":26,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	41	reward	1800097200	1800097200	1800097200	d26	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	42	decision	1800097200	1800097200	1800097200	d27		0	{"context":{"country":"Österreich","visits":27,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	43	decision	1800100800	1800100800	1800100800	d28		0	{"context":{"country":"Österreich","visits":28,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	44	reward	1800104400	1800104400	1800104400	d28	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	45	decision	1800104400	1800104400	1800104400	d29		0	{"context":{"country":"Österreich","visits":29,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	46	decision	1800108000	1800108000	1800108000	d30		0	{"context":{"country":"Österreich","visits":30,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	47	reward	1800111600	1800111600	1800111600	d30	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	48	decision	1800111600	1800111600	1800111600	d31		0	{"context":{"country":"Österreich","visits":31,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	49	decision	1800115200	1800115200	1800115200	d32		0	{"context":{"country":"Österreich","visits":32,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	50	reward	1800118800	1800118800	1800118800	d32	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	51	decision	1800118800	1800118800	1800118800	d33		0	{"context":{"country":"Österreich","visits":33,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	52	decision	1800122400	1800122400	1800122400	d34		0	{"context":{"country":"Österreich","visits":34,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	53	reward	1800126000	1800126000	1800126000	d34	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	54	decision	1800126000	1800126000	1800126000	d35		0	{"context":{"country":"Österreich","visits":35,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	55	decision	1800129600	1800129600	1800129600	d36		0	{"context":{"country":"Österreich","visits":36,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	56	reward	1800133200	1800133200	1800133200	d36	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	57	decision	1800133200	1800133200	1800133200	d37		0	{"context":{"country":"Österreich","visits":37,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	58	decision	1800136800	1800136800	1800136800	d38		0	{"context":{"country":"Österreich","visits":38,"member":true},"taken":"coupon"}	\N	\N	\N	\N	coupon	\N	\N	\N	\N	1	100	\N	\N	\N
1	59	reward	1800140400	1800140400	1800140400	d38	order	0	{"value":5.0,"key":"order"}	5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	60	decision	1800140400	1800140400	1800140400	d39		0	{"context":{"country":"Österreich","visits":39,"member":true},"taken":"reminder"}	\N	\N	\N	\N	reminder	\N	\N	\N	\N	1	102	\N	\N	\N
1	61	reward	1800144000	1800144000	1800144000	d38	order	1	{"value":7.5,"key":"order","replace":true}	7.5	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	62	reward	1800144000	1800144000	1800144000	d1		0	{"value":100.0}	100	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	63	reward	1800144000	1800144000	1800144000	awaited		0	{"value":2.0}	2	t	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
1	64	decision	1800144000	1800144000	1800144000	open		0	{"subject":"kept","default":"reminder"}	\N	\N	\N	kept	coupon	0.8955	f	0.1	\N	64	92	\N	\N	\N
2	1	decision	1800144000	1800144000	1800144000	first		0	{"journey":"j","taken":"long"}	\N	\N	j	\N	long	\N	\N	\N	\N	1	46	\N	\N	\N
2	2	decision	1800144000	1800144000	1800144000	second		0	{"journey":"j","taken":"long"}	\N	\N	j	\N	long	\N	\N	\N	["long"]	1	46	\N	\N	\N
2	3	reward	1800144000	1800144000	1800144000	second		0	{"value":1.0}	1	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
2	4	finish	1800144000	1800144000	1800144000	\N		0	{}	\N	\N	j	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
3	127	decision	1800154800	1800154800	1800154800	kept		0	{}	\N	\N	\N	\N	long	0.7475	f	0.5	\N	1	18	\N	\N	\N
4	1	decision	1800154800	1800154800	1800154800	shown		0	{"subject":"reader","deferred":true,"slots":3}	\N	\N	\N	reader	paid	0.3333333333333333	f	0	\N	1	102	t	[["paid",0.3333333333333333],["news",0.5],["sport",1.0]]	\N
4	2	activation	1800154800	1800154800	1800154800	shown		0	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	3	reward	1800154800	1800154800	1800154800	shown	click	0	{"value":1.0,"key":"click"}	1	\N	\N	reader	\N	\N	\N	\N	\N	\N	\N	\N	\N	paid
4	4	reward	1800154800	1800154800	1800154800	\N	click	0	{"value":1.0,"key":"click"}	1	t	\N	stranger	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
4	5	decision	1800154800	1800154800	1800154800	unseen		0	{"deferred":true}	\N	\N	\N	\N	sport	0.4666666666666667	f	0	\N	1	73	t	\N	\N
4	6	decision	1800154800	1800154800	1800154800	lost		0	{}	\N	\N	\N	\N	sport	0.4666666666666667	f	0	\N	1	58	\N	\N	\N
4	7	withdrawal	1800154800	1800154800	1800154800	lost		0	{}	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N	\N
\.
COPY public.learners (id, name, settings, salt, last_event, last_stamp, duplicates, generation, uid, reports) FROM stdin;
4	pages	{"window":86400.0,"horizon":null,"holdout":0.0,"half_life":null,"retention":null,"explore":0.2}	5f82c2d9cfeb0fa321d7d982f8bd1045	7	1800154800	0	0	fb8e18be1f7f4746a5b0894cf60bc8c1	2
1	offers	{"window":86400.0,"horizon":null,"holdout":0.1,"half_life":2592000.0,"retention":null,"explore":0.01}	5f82c2d9cfeb0fa321d7d982f8bd1045	65	1800144000	1	1	91240edc80db4b4c8ad0c098ea1684ac	23
2	course	{"window":86400.0,"horizon":2,"holdout":0.0,"half_life":null,"retention":null,"explore":0.01}	5f82c2d9cfeb0fa321d7d982f8bd1045	4	1800144000	0	0	011d9248bd3746bb8a6725a0a7ba5605	1
3	mail	{"window":3600.0,"horizon":null,"holdout":0.5,"half_life":null,"retention":7200.0,"explore":0.01}	5f82c2d9cfeb0fa321d7d982f8bd1045	127	1800154800	0	1	f8c6538b32654927b3c775992d3a22d6	26
\.
COPY public.retired (learner, content) FROM stdin;
3	{"window":3600.0,"number":0,"now":0.0,"decisions":100,"late":0,"closed":100,"retired":100,"delays":[26,0,0,0,0,0,0,0,0,0,0,0],"traffic":{"actions":{"short":{"offered":100,"latest":100,"cost":0.0,"bins":{"1800144000":74}},"long":{"offered":100,"latest":100,"cost":0.0,"bins":{"1800144000":26}}},"step":1.0,"span":[1800144000.0,1800144000.0],"recent":{"hour":{"30002400":{"short":74,"long":26}},"day":{"1000080":{"short":74,"long":26}},"week":{"250020":{"short":74,"long":26}},"month":{"62505":{"short":74,"long":26}}},"inactive":0},"arms":{"cells":{"827":[1,1],"1083":[2,1],"811":[1,1],"1067":[2,1],"884":[1,1],"1140":[2,1],"1008":[1,1],"1264":[2,1],"984":[1,1],"1240":[2,1],"856":[2,1],"1112":[4,1],"918":[1,1],"1174":[2,1],"54":[1,1],"310":[2,1],"566":[4,1],"1020":[1,1],"1276":[2,1],"5":[1,1],"261":[2,1],"235":[1,1],"491":[2,1],"747":[4,1],"970":[1,1],"1226":[2,1],"1019":[1,1],"1275":[2,1],"76":[1,1],"332":[2,1],"140":[1,1],"396":[2,1],"652":[4,1],"813":[1,1],"1069":[2,1],"6":[1,1],"262":[2,1],"982":[2,1],"1238":[4,1],"183":[1,1],"439":[2,1],"837":[4,1],"1093":[8,1],"223":[1,1],"479":[2,1],"735":[4,1],"254":[1,1],"510":[2,1],"766":[4,1],"1002":[1,1],"1258":[2,1],"926":[1,1],"1182":[2,1],"906":[1,1],"1162":[2,1],"20":[1,1],"276":[2,1],"532":[4,1],"21":[1,1],"277":[2,1],"533":[4,1],"858":[1,1],"1114":[2,1],"799":[1,1],"1055":[2,1],"210":[1,1],"466":[2,1],"3":[1,1],"259":[2,1],"515":[4,1],"860":[1,1],"1116":[2,1],"972":[1,1],"1228":[2,1],"865":[1,1],"1121":[2,1],"857":[1,1],"1113":[2,1],"156":[1,1],"412":[2,1],"668":[4,1],"179":[1,1],"435":[2,1],"870":[1,1],"1126":[2,1],"949":[1,1],"1205":[2,1],"243":[1,1],"499":[2,1],"882":[1,1],"1138":[2,1],"209":[1,1],"465":[2,1],"721":[4,1],"102":[1,1],"358":[2,1],"117":[1,1],"373":[2,1],"629":[4,1],"47":[1,1],"303":[2,1],"148":[1,1],"404":[2,1],"660":[4,1],"92":[1,1],"348":[2,1],"604":[4,1],"791":[1,1],"1047":[2,1],"917":[1,1],"1173":[2,1],"1011":[1,1],"1267":[2,1],"839":[1,1],"1095":[2,1],"838":[1,1],"1094":[2,1],"903":[1,1],"1159":[2,1],"1005":[1,1],"1261":[2,1],"966":[1,1],"1222":[2,1],"109":[1,1],"365":[2,1],"19":[1,1],"275":[2,1],"119":[1,1],"375":[2,1],"814":[1,1],"1070":[2,1],"22":[2,1],"278":[4,1],"894":[1,1],"1150":[2,1],"181":[1,1],"437":[2,1],"180":[1,1],"436":[2,1],"692":[4,1],"1":[1,1],"257":[2,1],"164":[1,1],"420":[2,1],"939":[1,1],"1195":[2,1],"133":[1,1],"389":[2,1],"645":[4,1],"904":[1,1],"1160":[2,1],"17":[1,1],"273":[2,1],"529":[4,1],"219":[1,1],"475":[2,1],"24":[1,1],"280":[2,1],"815":[1,1],"1071":[2,1],"205":[1,1],"461":[2,1],"717":[4,1],"159":[1,1],"415":[2,1],"249":[2,1],"505":[4,1],"761":[8,1],"775":[1,1],"1031":[2,1],"807":[1,1],"1063":[2,1],"534":[4,1],"8":[1,1],"264":[2,1],"1003":[1,1],"1259":[2,1],"185":[1,1],"441":[2,1],"697":[4,1],"821":[1,1],"1077":[2,1],"35":[1,1],"291":[2,1],"78":[1,1],"334":[2,1],"590":[4,1],"50":[1,1],"306":[2,1],"562":[4,1],"9":[1,1],"265":[2,1],"99":[1,1],"355":[2,1],"611":[4,1],"784":[1,1],"1040":[2,1],"43":[1,1],"299":[2,1],"100":[1,1],"356":[2,1],"612":[4,1],"940":[1,1],"1196":[2,1],"136":[1,1],"392":[2,1],"648":[4,1],"241":[1,1],"497":[2,1],"236":[1,1],"492":[2,1],"2363":[1,1],"2619":[2,1],"2347":[1,1],"2603":[2,1],"2420":[1,1],"2676":[2,1],"2544":[1,1],"2800":[2,1],"2520":[1,1],"2776":[2,1],"2392":[2,1],"2648":[4,1],"2454":[1,1],"2710":[2,1],"1590":[1,1],"1846":[2,1],"2102":[4,1],"2556":[1,1],"2812":[2,1],"1541":[1,1],"1797":[2,1],"1771":[1,1],"2027":[2,1],"2283":[4,1],"2506":[1,1],"2762":[2,1],"2555":[1,1],"2811":[2,1],"1612":[1,1],"1868":[2,1],"1676":[1,1],"1932":[2,1],"2188":[4,1],"2349":[1,1],"2605":[2,1],"1542":[1,1],"1798":[2,1],"2518":[2,1],"2774":[4,1],"1719":[1,1],"1975":[2,1],"2373":[4,1],"2629":[8,1],"1759":[1,1],"2015":[2,1],"2271":[4,1],"1790":[1,1],"2046":[2,1],"2302":[4,1],"2538":[1,1],"2794":[2,1],"2462":[1,1],"2718":[2,1],"2442":[1,1],"2698":[2,1],"1556":[1,1],"1812":[2,1],"2068":[4,1],"1557":[1,1],"1813":[2,1],"2069":[4,1],"2394":[1,1],"2650":[2,1],"2335":[1,1],"2591":[2,1],"1746":[1,1],"2002":[2,1],"1539":[1,1],"1795":[2,1],"2051":[4,1],"2396":[1,1],"2652":[2,1],"2508":[1,1],"2764":[2,1],"2401":[1,1],"2657":[2,1],"2393":[1,1],"2649":[2,1],"1692":[1,1],"1948":[2,1],"2204":[4,1],"1715":[1,1],"1971":[2,1],"2406":[1,1],"2662":[2,1],"2485":[1,1],"2741":[2,1],"1779":[1,1],"2035":[2,1],"2418":[1,1],"2674":[2,1],"1745":[1,1],"2001":[2,1],"2257":[4,1],"1638":[1,1],"1894":[2,1],"1653":[1,1],"1909":[2,1],"2165":[4,1],"1583":[1,1],"1839":[2,1],"1684":[1,1],"1940":[2,1],"2196":[4,1],"1628":[1,1],"1884":[2,1],"2140":[4,1],"2327":[1,1],"2583":[2,1],"2453":[1,1],"2709":[2,1],"2547":[1,1],"2803":[2,1],"2375":[1,1],"2631":[2,1],"2374":[1,1],"2630":[2,1],"2439":[1,1],"2695":[2,1],"2541":[1,1],"2797":[2,1],"2502":[1,1],"2758":[2,1],"1645":[1,1],"1901":[2,1],"1555":[1,1],"1811":[2,1],"1655":[1,1],"1911":[2,1],"2350":[1,1],"2606":[2,1],"1558":[2,1],"1814":[4,1],"2430":[1,1],"2686":[2,1],"1717":[1,1],"1973":[2,1],"1716":[1,1],"1972":[2,1],"2228":[4,1],"1537":[1,1],"1793":[2,1],"1700":[1,1],"1956":[2,1],"2475":[1,1],"2731":[2,1],"1669":[1,1],"1925":[2,1],"2181":[4,1],"2440":[1,1],"2696":[2,1],"1553":[1,1],"1809":[2,1],"2065":[4,1],"1755":[1,1],"2011":[2,1],"1560":[1,1],"1816":[2,1],"2351":[1,1],"2607":[2,1],"1741":[1,1],"1997":[2,1],"2253":[4,1],"1695":[1,1],"1951":[2,1],"1785":[2,1],"2041":[4,1],"2297":[8,1],"2311":[1,1],"2567":[2,1],"2343":[1,1],"2599":[2,1],"2070":[4,1],"1544":[1,1],"1800":[2,1],"2539":[1,1],"2795":[2,1],"1721":[1,1],"1977":[2,1],"2233":[4,1],"2357":[1,1],"2613":[2,1],"1571":[1,1],"1827":[2,1],"1614":[1,1],"1870":[2,1],"2126":[4,1],"1586":[1,1],"1842":[2,1],"2098":[4,1],"1545":[1,1],"1801":[2,1],"1635":[1,1],"1891":[2,1],"2147":[4,1],"2320":[1,1],"2576":[2,1],"1579":[1,1],"1835":[2,1],"1636":[1,1],"1892":[2,1],"2148":[4,1],"2476":[1,1],"2732":[2,1],"1672":[1,1],"1928":[2,1],"2184":[4,1],"1777":[1,1],"2033":[2,1],"1772":[1,1],"2028":[2,1]}},"outlived":[[100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0],[26.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],"recent":[[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]],[[100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0,100.0],[26.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0]]]}
\.
COPY public.snapshots (learner, part, content) FROM stdin;
3	tallies-1	\\x7801ed58db6e1c370cfd977d360a89ba8e7fc5f08363af9b459dddc2de34080cff7b29921a1e1741b18bbc0e8a06de91c4cb217948e97df7e3707c3afdd8dda61ac21fe16677fcfeedcbfe75771ba9f18fb1127b08b164fe77ac3fed1f0f6f87d3f18d1742bcd9bd3c9cf7bb5b5e787c39bded9fc657fef1ba3f1f5ed75f4ffb97879f7ce08eea4df8d57ff737bbf3ebc3f3f3e17177fbbe7b783cab82f7dddbd7d3eb797c3b3d3fef4da0297de3ef62e4e369fc29c67d390cbbde7731879a2a95dd6dcb1f1f6ce4e9f8e7ef4861bb55660b0b6bfd1832dfcefbbf87057da0f2f6f7c391fd13a8720e0215e2c60ebeee1ff747f1e5ebe93b03fcbe4bbc8f78f3f8db1c6d791a4b9575c88ed26587fac0ba39060f3fc54b3e1f74f1d7c73914bca18ebd70fac77effd7f84485d5ff8f72598fff39fced743c7f1ddf18ddc0f8fecaf226f81c8e238eff8ce460931f5ebf49641ef72f2ff247a73600bb890c4d0c3d8dec901f3db2ce75a18e5db6d0b32f7084d70576b3fb0ad5b14d8f2c7884a15e177a61546c538c91f84716ed4b0451b1b9a8e2ca537441a50e417a360a9cd3746aae8281b2cf5487776a1d25ff9e17ffdef270daec694397c144e422b9f83815d7953644a958d1ab27521a9ee96745ccbe2f2ea816f7bec7118719943a144c204110a58191f92c91d31339f9819edc87189621b60bc044ae22373fd0040c154a007601b0db27b0c330c96ca5324c325b05255b88dd0d5fc2f07a2e545f185560df3f454dd033933c29a9794e9634bcd12d5d6c98e2a3a74e5b2052a178a4487cd313597c530f1c212a8e5089e3a4e9aa6e32e7af477369880a392abd7ab271c27bb6f532dc59cd1eba2d61a446cc3a2911fd5e2b845f22687b2482baa763da4648db2503163418c4b45176afb30066922480d33cc93c5da041c5667716e7f47b13df1426aec8754f821489d17d4ecd5dae3464ea592942d59b826f8979786f1e070f729588e8d105b4ca76b5acca76ddd2a4decdad20ba74d302a6b199a03820311212a3d4dd94b538a65de05a17dcd8451cb2850839c6540a698264b5487eda11222f1eaeee15900471007a2260a708df137cef5230d356491f8bb3aba2e699d71727e4188b3372ec5eaa595848e5703b5eedccc92ba64ab42c5fd61d24556127a5a3a86959b8c24285b847c03d0a2be881d4073c7aa0e601aee5882483f91b25794c9ba72641f80ba42601861930248784c45b95d885385668bdf4b5fecc31684c4d72d02091ecb03d2248859214b2fe2d9380f9d5448e727d13dba6e2e48a7b7027238f6a2b42250d1754b3d719b674ced0b1dd84223fc6eea99bb32babcb506632851ca64540e4d08a095bb11b91c434737819b9a42225f554629206635ba4bfe8162f10820281ae90a0295429733dd8707e0930bf005912902583b3629360c4a938e188188320c22010a528cc13290af5a40a85a94124b8ea9e2cb8ea1e82b319cef2778f16d389d702252058aac0b0a435a64a98e7bc54792ef894e15ef4543ef5703c93d09ccfbec098410de60c6644c731f60c16684731300a7448ead022f9bae424141b00155bf3150a32041b8424a3d4140db30acf24c0814572c5d0d1615905448db2aec42e5d7aaec04c1817180a2976a7540e09662a3467f6c75b1afb33ce98d5450666fbd1646056176203968a0bd294b65cf3547bae12466cc036c4b74ed7c3015a4b8e2df0f850c0f824e9f81344e87fd4a46198a1591035101bba90c153aae069c46873938190049c880ace533a509bd22003b5d996a07f312b402a27e4a20264c4d791918966355fde567462c156d4a01531c53b6e94a4dc4d800efe338c7085e27c1b6536a10a90b015da224bc3da867e10b5a75a262e300211470bc2888d699100af4ac1d38ae99f81e5a901cd736541f606184699b49cc69950dc3946d47b06f13387bbad0380a57285448a3a79a8a1b116c7202e320a990bbce49e16b826c50ef7a45891e217a0786ef2038369818cf286689733538f9c995905b76abe130ddb26a26028c933c65c2948c41d8958e7b3992ed0bf290988eb0a64af5e02e70a6622722257e368ca665b81319d67456797a81393b9bd407cb81a3d725c8d1e39c61d561658e1fb36d0468566cdd240a98ea286684e78663ca698d5cc6f30c42c30aaf18a672f339fd729cfcd438fc5b4c8746ace352926052436e8e33c58ba52d271cfe06d109258855d2654e3ed6bc2ab13f1f407da3ff39b8b660c20953ba672c0546e002f5334005ff052dae152cac02387c8f0373dc546b96052909863505549a4e99c489b02840f2c918248334f49a4d9ab4312430db70297276e7aee368f9330a104b985cc60c1e8315ef61c5ee45ece6b073eea55745a0dd3263f820ca56668828ec13392176d2c302cf04b86970cf77a9f84a2deb60d03bd6d4fab2561cd822ead6d4225ad6d6e031a64e720a6159a11339faf5014da982ee0f85560fc62179c9599f9001d7ea1650ca66d38a5e91ddb4467985df842e4c5142bbe752cf0d6c1530d761901de421f04f8993b20806731a700af0a5ac7f8f1f07afa7e7ee1274d7ee5bebbe3599b5f7e7ffbdffb1b7e15674143d885ffdff393e97c4dbebbbbbbf0d494ce0aaf3dc147ae3eb369b916e50db10db12b106016d8aaf262ce1cecb72176358b6f397645456e39c635b675b16b3366436c43ec0a04b62eb675b1cbef8ad2933686b9a2be36c43686d918666398cb11d8ea65ab97cbb365eb2f5bbd6cf5b2d5cbe508dcdfdf7ffc0ba4c43004
\.
COPY public.unvacuumed (id, cause) FROM stdin;
\.
SELECT pg_catalog.setval('public.learners_id_seq', 4, true);
ALTER TABLE ONLY public.action_sets
    ADD CONSTRAINT action_sets_pkey PRIMARY KEY (learner, id);
ALTER TABLE ONLY public.belated_version
    ADD CONSTRAINT belated_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (learner, number);
ALTER TABLE ONLY public.learners
    ADD CONSTRAINT learners_name_key UNIQUE (name);
ALTER TABLE ONLY public.learners
    ADD CONSTRAINT learners_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.retired
    ADD CONSTRAINT retired_pkey PRIMARY KEY (learner);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (learner, part);
ALTER TABLE ONLY public.unvacuumed
    ADD CONSTRAINT unvacuumed_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX action_sets_by_digest ON public.action_sets USING btree (learner, digest);
CREATE INDEX decisions_by_action_set ON public.events USING btree (learner, action_set) WHERE (action_set IS NOT NULL);
CREATE INDEX decisions_by_time ON public.events USING btree (learner, at, number) WHERE (action IS NOT NULL);
CREATE INDEX early_rewards ON public.events USING btree (learner, stamp) WHERE (early IS NOT NULL);
CREATE UNIQUE INDEX events_by_decision ON public.events USING btree (learner, decision, kind, key, revision);
CREATE INDEX events_by_journey ON public.events USING btree (learner, journey) WHERE (journey IS NOT NULL);
CREATE INDEX events_by_subject ON public.events USING btree (learner, subject, key, at, number) WHERE (subject IS NOT NULL);
CREATE INDEX unmatched_rewards ON public.events USING btree (learner, subject, at) WHERE ((subject IS NOT NULL) AND (decision IS NULL));
